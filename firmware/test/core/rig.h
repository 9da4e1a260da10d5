// A platform for tests: it records what the core asks for, and the test plays the network, the gateway and the person.
#pragma once

#include "app.h"
#include "check.h"
#include "virtual_panel.h"

typedef struct {
  virtual_panel_t panel;
  uint32_t counter;
  instant_t time; // the gateway's
  bool pressed, quiet;
  bool over_usb; // the gateway's messages go down the serial line
  int backlight;
  uint32_t led;

  int joins, scans, opens, subscriptions, publications;
  bool joining, opening;
  wifi_t network;
  broker_t broker;
  char client_id[32], published[400];

  uint8_t serial[4096];
  size_t serial_length;
  char log[4096];
  uint8_t flash[SETTINGS_MAX_BYTES];
  size_t flash_length;
  bool flash_broken;
} rig_t;

extern rig_t rig;

// Start a display that has never been set up, one that has, or one that is also connected and has no sessions.
// `board` names the ESP32 board.
void boot_blank(const char *board);
void boot_provisioned(const char *board, int quarter_turns);
void boot_online(const char *board);
// Restarts the display, keeping its stored settings.
void reboot(void);
// Puts these bytes in the flash, followed by the hash that makes them count as undamaged.
void store_with_hash(const uint8_t *bytes, size_t length);

void run_for(int milliseconds);
// Passes the time in one step, for tests that would otherwise draw thousands of frames.
void skip(uint32_t milliseconds);
// Passes the time with the gateway alive.
void stay_online_for(int milliseconds);
const view_t *view(void);
// The projects on screen, such as "shop docs".
const char *shown(void);
void press(void);
void hold(void);

// Each waits for the core's next attempt, and answers it.
void answer_wifi(fault_t fault);
void answer_broker(fault_t fault);
// Lets the display join Wi-Fi and connect to the broker, and sends a live heartbeat.
void come_online(void);

typedef struct {
  const char *id, *status;
  // Already escaped for JSON. NULL gives null, or a default for the agent and the machine.
  const char *project, *branch, *agent, *machine, *message, *reason;
  int age, deadline; // seconds before and after now
  int episode;
  bool acknowledged, stale, retained;
  // The first release's gateway sends none of these, and each is left out while it is NULL or 0.
  const char *title;
  bool limited;
  int resets, muted; // seconds after now
} report_t;

const char *session_json(report_t report);
void publish_session(report_t report);
#define REPORT(...) publish_session((report_t){__VA_ARGS__})
void clear_session(const char *id);
void publish(const char *topic, const char *payload, bool retained);
void publish_gateway(bool online, bool retained);
void heartbeat(void);
void publish_summary(int needing_attention, int working, bool delivery_failing);
// A summary that says that all alerts are muted.
void mute_all(int seconds);

// Answers a subscription as a broker would, with `count` retained working sessions. They are numbered from `first`, and
// the lowest number is the oldest.
void replay_working(int first, int count);

// Sends an Improv command; `strings` ends in NULL. Returns the frames that the display has sent since the last call, as
// text.
const char *command(uint8_t code, const char *const *strings);
#define COMMAND(code, ...) command(code, (const char *const[]){__VA_ARGS__, NULL})
void send_frame(const uint8_t *data, size_t length);
const char *answers(void);

// As `agentbeacon display` does: sends a control word; begins a feed with no sessions; passes time without a gateway.
const char *tell_feed(const char *word);
void feed_over_usb(void);
void pause_feed_for(int milliseconds);

const picture_t *picture(void);
uint32_t picture_hash(void);
// Pixels that look like the colour, within what 16 bits and anti-aliasing do to it.
int pixels_like(colour_t colour);
