#include "rig.h"

#include "base/hash.h"
#include "model/button.h"
#include <stdlib.h>

rig_t rig;

static struct {
  const uint8_t *data;
  size_t length;
  uint32_t hash;
} in_flight;

void platform_panel_command(uint8_t code, const uint8_t *data, size_t length) {
  // On a real display DMA may read the last pixels until this command, so the core must not have changed them.
  if (in_flight.data) CHECK(hash_bytes(in_flight.data, in_flight.length) == in_flight.hash);
  in_flight.data = NULL;
  virtual_panel_receive(&rig.panel, code, data, length);
  if (rig.panel.fault) test_fail(__FILE__, __LINE__, "%s", rig.panel.fault);
}

void platform_panel_pixels(uint8_t code, const uint8_t *data, size_t length) {
  platform_panel_command(code, data, length);
  in_flight.data = data;
  in_flight.length = length;
  in_flight.hash = hash_bytes(data, length);
}

void platform_sleep(uint32_t milliseconds) {
  rig.counter += milliseconds;
}

void platform_backlight(uint8_t percent) {
  rig.backlight = percent;
}

void platform_led(uint32_t rgb) {
  rig.led = rgb;
}

void platform_wifi_join(const char *ssid, const char *password) {
  rig.joins++;
  rig.joining = true;
  strcpy(rig.network.ssid, ssid);
  strcpy(rig.network.password, password);
}

void platform_wifi_leave(void) {
  rig.joining = false;
}

void platform_wifi_scan(void) {
  CHECK(!rig.joining);
  rig.scans++;
}

void platform_mqtt_open(const broker_t *broker, const char *client_id) {
  CHECK(!rig.client_id[0]);
  rig.opens++;
  rig.opening = true;
  rig.broker = *broker;
  strcpy(rig.client_id, client_id);
}

void platform_mqtt_close(void) {
  CHECK(rig.client_id[0]);
  rig.opening = false;
  rig.client_id[0] = '\0';
}

void platform_mqtt_subscribe(const char *const *filters, size_t count) {
  CHECK_INT(count, 3);
  CHECK_TEXT(filters[0], "agentbeacon/v1/sessions/#");
  rig.subscriptions++;
}

void platform_mqtt_publish(const char *topic, const char *payload) {
  CHECK_TEXT(topic, "agentbeacon/v1/commands/ack");
  rig.publications++;
  strcpy(rig.published, payload);
}

void platform_serial_write(const uint8_t *bytes, size_t length) {
  if (rig.serial_length + length > sizeof rig.serial) rig.serial_length = 0;
  memcpy(rig.serial + rig.serial_length, bytes, length);
  rig.serial_length += length;
}

void platform_log(const char *line) {
  if (strlen(rig.log) + strlen(line) >= sizeof rig.log) rig.log[0] = '\0';
  strcat(rig.log, line);
}

size_t platform_settings_load(uint8_t *bytes, size_t capacity) {
  CHECK(rig.flash_length <= capacity);
  memcpy(bytes, rig.flash, rig.flash_length);
  return rig.flash_length;
}

bool platform_settings_save(const uint8_t *bytes, size_t length) {
  if (rig.flash_broken) return false;
  memcpy(rig.flash, bytes, length);
  rig.flash_length = length;
  return true;
}

void store_with_hash(const uint8_t *bytes, size_t length) {
  memcpy(rig.flash, bytes, length);
  for (uint32_t hash = hash_bytes(bytes, length), i = 0; i < 4; i++) rig.flash[length++] = (uint8_t)(hash >> 8 * i);
  rig.flash_length = length;
}

static void reset_rig(const char *board) {
  memset(&rig, 0, sizeof rig);
  rig.panel.board = board_named(board);
  // Every test starts five seconds before the counter wraps.
  rig.counter = UINT32_MAX - 5 * SECOND;
  CHECK(instant_parse("2026-03-14T13:32:00Z", &rig.time));
}

void reboot(void) {
  in_flight.data = NULL;
  rig.client_id[0] = '\0';
  rig.joining = rig.opening = false;
  rig.backlight = 0;
  virtual_panel_init(&rig.panel, rig.panel.board);
  app_start(rig.panel.board, 0x12a1b2c3, rig.counter);
  run_for(10);
}

void boot_blank(const char *board) {
  reset_rig(board);
  reboot();
}

void boot_provisioned(const char *board, int quarter_turns) {
  reset_rig(board);
  settings_t settings;
  settings_defaults(&settings, rig.panel.board);
  settings.wifi = (wifi_t){"Home", "correct horse"};
  settings.broker = (broker_t){.host = "192.168.1.20", .port = 1883, .user = "desk", .token = "a-secret-token"};
  settings.look.quarter_turns = (uint8_t)quarter_turns;
  CHECK(settings_save(&settings, rig.panel.board));
  reboot();
}

void boot_online(const char *board) {
  boot_provisioned(board, 0);
  come_online();
}

void skip(uint32_t milliseconds) {
  rig.counter += milliseconds;
  rig.time += milliseconds;
  app_tick(rig.counter, rig.pressed);
}

void run_for(int milliseconds) {
  for (; milliseconds > 0; milliseconds -= 10) skip(10);
}

const view_t *view(void) {
  do skip(10);
  while (!app_view());
  return app_view();
}

void stay_online_for(int milliseconds) {
  for (; milliseconds > 0; milliseconds -= 30 * SECOND) {
    skip((uint32_t)min_int(milliseconds, 30 * SECOND));
    heartbeat();
  }
}

const char *shown(void) {
  static char names[MOST_ROWS * sizeof((session_t *)0)->project];
  const view_t *now = view();
  char *end = names;
  *end = '\0';
  for (int i = 0; i < now->session_count; i++) end += sprintf(end, i ? " %s" : "%s", now->sessions[i]->project);
  return names;
}

static void push(int milliseconds) {
  view();
  rig.pressed = true;
  run_for(milliseconds);
  rig.pressed = false;
  run_for(2 * DEBOUNCE_MS);
}

void press(void) {
  push(100);
}

void hold(void) {
  push(LONG_PRESS_MS + 100);
}

static void await(const bool *attempt) {
  for (int waited = 0; !*attempt; waited += 50) {
    CHECK(waited < MINUTE);
    skip(50);
  }
}

void answer_wifi(fault_t fault) {
  await(&rig.joining);
  rig.joining = false;
  fault == FAULT_NONE ? app_wifi_joined() : app_wifi_lost(fault);
}

void answer_broker(fault_t fault) {
  await(&rig.opening);
  rig.opening = false;
  fault == FAULT_NONE ? app_mqtt_connected() : app_mqtt_closed(fault);
}

void come_online(void) {
  answer_wifi(FAULT_NONE);
  answer_broker(FAULT_NONE);
  heartbeat();
  run_for(300);
}

const picture_t *picture(void) {
  static picture_t taken;
  view();
  virtual_panel_picture(&rig.panel, &taken);
  return &taken;
}

uint32_t picture_hash(void) {
  const picture_t *taken = picture();
  return hash_bytes(taken->rgb, (size_t)(taken->width * taken->height * 3));
}

int pixels_like(colour_t colour) {
  const picture_t *taken = picture();
  int count = 0;
  for (const uint8_t *rgb = taken->rgb; rgb < taken->rgb + taken->width * taken->height * 3; rgb += 3)
    count += abs(rgb[0] - (int)(colour >> 16)) < 40 && abs(rgb[1] - (int)(colour >> 8 & 0xff)) < 40 &&
             abs(rgb[2] - (int)(colour & 0xff)) < 40;
  return count;
}
