// Turns a bouncing contact into presses.
#pragma once

#include "base/clock.h"

#define DEBOUNCE_MS 30
#define LONG_PRESS_MS 600

typedef enum {
  BUTTON_NOTHING,
  BUTTON_DOWN,
  BUTTON_SHORT, // on release
  BUTTON_LONG,  // while still held; the release then gives no event
} button_event_t;

typedef struct {
  bool contact, down, long_reported;
  uptime_t contact_changed_at, down_at;
} button_t;

button_event_t button_sample(button_t *button, bool contact, uptime_t now);
