// What differs between the supported ESP32 boards. A new board is one row in board.c.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NO_PIN (-1)
#define BOARD_BUTTONS 2

typedef enum { PANEL_ILI9341, PANEL_ST7789 } panel_controller_t;

typedef struct {
  const char *name;
  const char *chip; // as Improv names it

  panel_controller_t controller;
  // The size of the glass (the visible pixels) in portrait, and its offset in the controller's 240 x 320 memory.
  int16_t columns, rows, first_column, first_row;
  int16_t corner_inset; // keeps text clear of rounded corners
  bool mirrored;        // the glass is bonded with its columns reversed
  bool bgr, inverted;   // defaults for the stored settings
  uint8_t brightness;   // the default too, in per cent

  uint8_t spi_mode, spi_mhz;
  struct {
    int8_t mosi, clock, select, data_command, reset, backlight;
  } pins;
  int8_t buttons[BOARD_BUTTONS]; // low when pressed
  int8_t led[3];                 // red, green and blue, lit when low
  struct {
    int8_t pressed, mosi, clock, select;
  } touch; // an XPT2046, used as one large button
} board_t;

extern const board_t boards[];
extern const size_t board_count;

// NULL for an unknown name.
const board_t *board_named(const char *name);
