// The simulator: the display's own core, on a PC.
#include "app.h"
#include "base/hash.h"
#include "console.h"
#include "fail.h"
#include "hardware.h"
#include "monotonic.h"
#include "mqtt.h"
#include "options.h"
#include "serial.h"
#include "storage.h"
#include "wifi.h"
#include "window.h"
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TICK_MS 10
// How long --screenshot waits. On a broker other than the gateway's own, the first live heartbeat can take 30 s.
#define LONGEST_SETTLING_MS (40 * SECOND)

// Stores what the options say, as provisioning would have.
static void provision_from(const options_t *options) {
  if (!options->mqtt && options->rotation < 0) return;
  settings_t settings;
  settings_load(&settings, options->board);
  if (options->mqtt) {
    settings.broker = options_broker(options->mqtt);
    settings.wifi = wifi_first_network();
  }
  if (options->rotation >= 0) settings.look.quarter_turns = (uint8_t)(options->rotation / 90);
  if (!settings_save(&settings, options->board)) exit(1);
}

// With a settings file, the simulator keeps its id across restarts, as a real display keeps its MAC address.
static uint32_t device_id(const options_t *options) {
  if (options->settings) return hash_bytes(options->settings, strlen(options->settings));
  return hash_add(hash_add(HASH_START, (uint32_t)getpid()), sim_milliseconds());
}

static const char *why_no_sessions(const view_t *view) {
  if (view->screen == SCREEN_WRONG_PASSWORD || view->screen == SCREEN_NO_NETWORK)
    return "the stored Wi-Fi network cannot be joined. Give it with --network NAME=PASSWORD";
  if (view->screen == SCREEN_REFUSED) return "the broker refused the token. Make one with `agentbeacon token add`";
  if (view->link->mqtt.repeated)
    return "the broker cannot be reached. Check the address, and that the gateway is running";
  return NULL;
}

// Write the picture even when the sessions never arrived, since it then shows the error as a real display would.
static bool screenshot_if_settled(const options_t *options, uint32_t waited) {
  const view_t *view = app_view();
  if (!view) return false;
  bool settled = view->screen == SCREEN_CARD || view->screen == SCREEN_LIST || view->screen == SCREEN_IDLE ||
                 (view->screen == SCREEN_NOT_SET_UP && !options->serial);
  const char *trouble = why_no_sessions(view);
  if (!trouble && waited >= LONGEST_SETTLING_MS) trouble = "nothing came from the gateway. Check that it is running";
  if (!settled && !trouble) return false;
  hardware_screenshot(options->screenshot);
  if (!settled) sim_fail("%s.", trouble);
  return true;
}

int main(int argc, char **argv) {
  signal(SIGPIPE, SIG_IGN);
  setvbuf(stdout, NULL, _IOLBF, 0);
  options_t options = options_parse(argc, argv);
  storage_open(options.settings);
  provision_from(&options);
  if (options.serial) serial_open(options.serial);
  virtual_panel_init(&hardware.panel, options.board);
  bool windowed = !options.headless && !options.screenshot && window_open(options.board);

  uint32_t started = sim_milliseconds();
  app_start(options.board, device_id(&options), started);
  for (;;) {
    bool clicked = false, scripted = false;
    if (windowed && !window_update(&clicked)) return 0;
    if (!options.screenshot && !console_poll(&scripted)) return 0;
    app_tick(sim_milliseconds(), clicked || scripted);
    if (hardware.panel.fault) sim_fail("the panel was sent a bad command: %s.", hardware.panel.fault);
    if (options.screenshot && screenshot_if_settled(&options, sim_milliseconds() - started)) return 0;
    poll(&(struct pollfd){.fd = mqtt_socket(), .events = POLLIN}, 1, TICK_MS);
    serial_poll();
    wifi_poll();
    mqtt_poll();
  }
}
