// The backlight and the LED: bright for a card or a change, dim when nothing is happening, dark in quiet hours.
#pragma once

#include "screens/view.h"

typedef struct {
  uint8_t backlight; // per cent
  colour_t led;
  screen_t screen;
  uptime_t screen_changed_at, awake_until;
} lights_t;

// Call when someone uses the display. It lights up for a while, even in quiet hours.
void lights_wake(lights_t *lights, uptime_t now);
void lights_update(lights_t *lights, const view_t *view, const feed_t *feed, uint8_t brightness, uptime_t now);
