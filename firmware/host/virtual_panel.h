// A display controller and its glass, in software. It knows only the bytes that a real one would be sent, so a wrong
// command, offset, colour order or rotation shows as a wrong picture.
#pragma once

#include "base/board.h"

#define VIRTUAL_PANEL_RGB_BYTES (320 * 240 * 3)

typedef struct {
  const board_t *board;
  uint16_t memory[320][240];
  uint8_t access, format;
  bool awake, on, inverted;
  int first_x, last_x, first_y, last_y;
  uint32_t pixels_written;
  const char *fault; // the first thing that a real controller would not have accepted
} virtual_panel_t;

typedef struct {
  int width, height;
  uint8_t rgb[VIRTUAL_PANEL_RGB_BYTES];
} picture_t;

void virtual_panel_init(virtual_panel_t *panel, const board_t *board);
void virtual_panel_receive(virtual_panel_t *panel, uint8_t command, const uint8_t *data, size_t length);
// What the glass shows at full brightness, in landscape or portrait as the controller is set. A picture that is rotated
// by a half turn comes out upside down.
void virtual_panel_picture(const virtual_panel_t *panel, picture_t *picture);
