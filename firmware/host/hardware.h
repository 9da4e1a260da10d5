// The simulated panel, backlight and LED.
#pragma once

#include "virtual_panel.h"

typedef struct {
  virtual_panel_t panel;
  uint8_t backlight;
  uint32_t led;
} hardware_t;

extern hardware_t hardware;
void hardware_screenshot(const char *path);
