#include "app.h"

#include "base/log.h"
#include "model/button.h"
#include "provision/provision.h"
#include "screens/choose.h"
#include "screens/lights.h"
#include "screens/renderer.h"
#include <string.h>

// The least time between two redraws. A burst of messages is then drawn once, so reading keeps up with the broker.
#define REDRAW_GAP_MS 100
#define BACK_TO_FIRST_PAGE_MS (20 * SECOND)
// The least time between two acknowledgements. A double tap would otherwise acknowledge the next card unread.
#define ACKNOWLEDGE_GAP_MS 600

typedef struct {
  char key[CONTRACT_KEY_BYTES + 1]; // empty when there is none
  int64_t episode;
} ack_target_t;

static struct {
  uptime_clock_t clock;
  settings_t settings;
  link_t link;
  feed_t feed;
  usb_feed_t usb;
  provision_t provision;
  renderer_t renderer;
  lights_t lights;
  view_t view;

  bool dirty;
  uptime_t drawn_at;
  int64_t drawn_second, first_card_episode;

  button_t button;
  ack_target_t on_screen, under_finger;
  bool press_only_wakes;
  uptime_t pressed_at, may_acknowledge_at;
} app;

static void apply_look(void) {
  renderer_configure(&app.renderer, app.view.board, &app.settings.look);
  app.view.width = app.renderer.panel.width;
  app.view.height = app.renderer.panel.height;
}

void app_start(const board_t *board, uint32_t device_id, uint32_t milliseconds) {
  memset(&app, 0, sizeof app);
  app.clock.counter = milliseconds;
  app.view.board = board;
  log_line("AgentBeacon %s on %s.", FIRMWARE_VERSION, board->name);
  settings_load(&app.settings, board);
  feed_init(&app.feed);
  link_init(&app.link, device_id);
  link_use_network(&app.link, &app.settings.wifi, 0);
  link_use_broker(&app.link, &app.settings.broker, 0);
  app.provision.board = board;
  app.provision.settings = &app.settings;
  app.provision.link = app.usb.link = &app.link;
  app.provision.usb = &app.usb;
  app.usb.feed = &app.feed;
  panel_start(board);
  apply_look();
}

static void acknowledge(uptime_t now) {
  if (!app.under_finger.key[0] || !link_is_connected(&app.link) || now < app.may_acknowledge_at) return;
  char payload[ACKNOWLEDGEMENT_BYTES];
  feed_acknowledgement(payload, app.under_finger.key, app.under_finger.episode);
  if (app.link.usb == USB_FEEDING)
    usb_feed_acknowledge(payload);
  else
    platform_mqtt_publish(TOPIC_ACK, payload);
  app.may_acknowledge_at = now + ACKNOWLEDGE_GAP_MS;
}

static void handle_button(button_event_t event, uptime_t now) {
  if (event == BUTTON_NOTHING) return;
  app.dirty = true;
  if (event == BUTTON_DOWN) {
    // Remember what is on screen as the press begins. A card that arrives before the release has not been read.
    app.under_finger = app.on_screen;
    app.press_only_wakes = app.lights.backlight == 0;
    app.pressed_at = now;
    lights_wake(&app.lights, now);
    return;
  }
  if (app.press_only_wakes) return;
  if (app.provision.test_pattern)
    app.provision.test_pattern = false;
  else if (event == BUTTON_LONG)
    app.view.page++;
  else
    acknowledge(now);
}

// Go back to the first page when a new card arrives, so that it is seen, and some time after the last press.
static void return_to_first_page(uptime_t now) {
  int cards = sessions_count_urgent(&app.feed.sessions);
  int64_t first = cards > 0 ? sessions_at(&app.feed.sessions, 0)->urgency.episode : -1;
  if (cards > app.view.card_pages || first != app.first_card_episode || now - app.pressed_at >= BACK_TO_FIRST_PAGE_MS)
    app.view.page = 0;
  app.first_card_episode = first;
}

static void update_view(uptime_t now) {
  view_t *view = &app.view;
  return_to_first_page(now);
  choose_view(view, &app.feed, &app.link, now);
  fault_t rejected = app.provision.rejected;
  bool lacks_network = view->screen == SCREEN_NOT_SET_UP && !app.settings.wifi.ssid[0];
  if (lacks_network && app.settings.over_usb) view->screen = SCREEN_AWAITING_USB;
  if (lacks_network && (rejected == FAULT_PASSWORD || rejected == FAULT_NOT_FOUND)) {
    view->screen = rejected == FAULT_PASSWORD ? SCREEN_WRONG_PASSWORD : SCREEN_NO_NETWORK;
    view->network = app.provision.candidate.ssid;
  }
  if (app.provision.test_pattern) {
    view->screen = SCREEN_TEST_PATTERN;
    view->delivery_failing = false;
  }
}

static void redraw(uptime_t now) {
  update_view(now);
  renderer_draw(&app.renderer, &app.view);
  lights_update(&app.lights, &app.view, &app.feed, app.settings.look.brightness, now);
  const session_t *target = view_acknowledgeable(&app.view);
  app.on_screen = (ack_target_t){.episode = target ? target->urgency.episode : 0};
  if (target) memcpy(app.on_screen.key, target->key, sizeof target->key);
  app.dirty = app.feed.changed = false;
  app.drawn_at = now;
}

void app_tick(uint32_t milliseconds, bool pressed) {
  uptime_advance(&app.clock, milliseconds);
  uptime_t now = app.clock.now;
  provision_tick(&app.provision, now);
  link_tick(&app.link, app.provision.scanning, now);
  usb_feed_tick(&app.usb, now);
  feed_tick(&app.feed, link_is_connected(&app.link), now);
  handle_button(button_sample(&app.button, pressed, now), now);

  int64_t second = feed_time(&app.feed, now) / SECOND;
  if (second != app.drawn_second || app.feed.changed) app.dirty = true;
  if (app.dirty && (now - app.drawn_at >= REDRAW_GAP_MS || !app.renderer.painted)) {
    redraw(now);
    app.drawn_second = second;
  }
}

void app_serial_received(const uint8_t *bytes, size_t length) {
  provision_t *provision = &app.provision;
  provision_receive(provision, bytes, length, app.clock.now);
  if (provision->broker_changed) {
    feed_init(&app.feed);
    app.link.usb = USB_UNUSED;
  }
  if (provision->look_changed) {
    apply_look();
    lights_wake(&app.lights, app.clock.now);
  }
  provision->broker_changed = provision->look_changed = false;
  app.dirty = true;
}

void app_wifi_joined(void) {
  link_wifi_joined(&app.link, app.clock.now);
  app.dirty = true;
}

void app_wifi_lost(fault_t fault) {
  link_wifi_lost(&app.link, fault, app.clock.now);
  app.dirty = true;
}

void app_wifi_found(const char *ssid, int signal, bool secured) {
  provision_network_found(&app.provision, ssid, signal, secured);
}

void app_wifi_scanned(void) {
  provision_scan_ended(&app.provision);
}

void app_mqtt_connected(void) {
  if (link_mqtt_connected(&app.link, app.clock.now) && app.link.usb != USB_FEEDING)
    feed_connected(&app.feed, FEED_BY_MQTT, app.clock.now);
  app.dirty = true;
}

void app_mqtt_closed(fault_t fault) {
  link_mqtt_closed(&app.link, fault, app.clock.now);
  app.dirty = true;
}

void app_mqtt_received(const piece_t *piece) {
  if (app.link.mqtt.state == HOP_UP && app.link.usb != USB_FEEDING) feed_receive(&app.feed, piece, app.clock.now);
}

const view_t *app_view(void) {
  return app.dirty || app.feed.changed ? NULL : &app.view;
}
