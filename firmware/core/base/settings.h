// The display's settings, and how they are stored in flash.
#pragma once

#include "base/board.h"
#include "base/platform.h"

#define SETTINGS_FORMAT 1
#define SETTINGS_MAX_BYTES 2688

typedef struct {
  char ssid[33];
  char password[65];
} wifi_t;

typedef struct {
  uint8_t quarter_turns; // clockwise from landscape
  bool bgr, inverted;
  uint8_t brightness; // per cent
} look_t;

typedef struct {
  wifi_t wifi;
  broker_t broker;
  look_t look;
  bool over_usb; // it has been used with `agentbeacon display` while it had no network
} settings_t;

void settings_defaults(settings_t *settings, const board_t *board);

// The stored form: "ABS", the format, then fields as (id, 16-bit length, bytes), then a hash of it all.
// Numbers have their low byte first.
// A reader skips ids that it does not know, so a release that only adds fields need not raise SETTINGS_FORMAT.
size_t settings_encode(const settings_t *settings, const board_t *board, uint8_t bytes[SETTINGS_MAX_BYTES]);
// Gives the defaults, and false, when the bytes are damaged or of a newer format.
bool settings_decode(settings_t *settings, const board_t *board, const uint8_t *bytes, size_t length);

void settings_load(settings_t *settings, const board_t *board);
bool settings_save(const settings_t *settings, const board_t *board);
