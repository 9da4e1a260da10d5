#include "base/board.h"

#include <string.h>

// clang-format off
const board_t boards[] = {
  {
    .name = "cyd", .chip = "ESP32",
    .controller = PANEL_ILI9341, .columns = 240, .rows = 320, .mirrored = true, .bgr = true, .brightness = 100,
    .spi_mode = 0, .spi_mhz = 40,
    .pins = {.mosi = 13, .clock = 14, .select = 15, .data_command = 2, .reset = NO_PIN, .backlight = 21},
    .buttons = {0, NO_PIN}, .led = {4, 16, 17}, .touch = {.pressed = 36, .mosi = 32, .clock = 25, .select = 33},
  },
  {
    .name = "cyd-2usb", .chip = "ESP32",
    // Other libraries list this panel as BGR, but they also clear the colour swap that the controller applies after a
    // reset (in LCMCTRL). This firmware leaves that swap on, so here the panel is RGB.
    .controller = PANEL_ST7789, .columns = 240, .rows = 320, .brightness = 100,
    .spi_mode = 3, .spi_mhz = 40,
    .pins = {.mosi = 13, .clock = 14, .select = 15, .data_command = 2, .reset = NO_PIN, .backlight = 21},
    .buttons = {0, NO_PIN}, .led = {4, 16, 17}, .touch = {.pressed = 36, .mosi = 32, .clock = 25, .select = 33},
  },
  {
    .name = "t-display", .chip = "ESP32",
    .controller = PANEL_ST7789, .columns = 135, .rows = 240, .first_column = 52, .first_row = 40,
    .inverted = true, .brightness = 100,
    .spi_mode = 0, .spi_mhz = 20,
    .pins = {.mosi = 19, .clock = 18, .select = 5, .data_command = 16, .reset = 23, .backlight = 4},
    .buttons = {35, 0}, .led = {NO_PIN, NO_PIN, NO_PIN}, .touch = {.pressed = NO_PIN},
  },
  {
    .name = "c6-lcd-147", .chip = "ESP32-C6",
    .controller = PANEL_ST7789, .columns = 172, .rows = 320, .first_column = 34, .corner_inset = 4,
    .inverted = true, .brightness = 50,
    .spi_mode = 0, .spi_mhz = 40,
    .pins = {.mosi = 6, .clock = 7, .select = 14, .data_command = 15, .reset = 21, .backlight = 22},
    .buttons = {9, NO_PIN}, .led = {NO_PIN, NO_PIN, NO_PIN}, .touch = {.pressed = NO_PIN},
  },
};
// clang-format on

const size_t board_count = sizeof boards / sizeof boards[0];

const board_t *board_named(const char *name) {
  for (size_t i = 0; i < board_count; i++)
    if (strcmp(boards[i].name, name) == 0) return &boards[i];
  return NULL;
}
