// The commands that an ILI9341 or an ST7789 needs. They share the MIPI display command set.
#pragma once

#include "base/board.h"
#include "base/settings.h"

typedef struct {
  int width, height;      // as the viewer sees it
  int x_offset, y_offset; // of the glass in the controller's memory, at this rotation
} panel_t;

// Resets and wakes the controller, leaving the picture off.
void panel_start(const board_t *board);
panel_t panel_configure(const board_t *board, const look_t *look);
void panel_show(void);
// Sets the rectangle that the next panel_write fills. On return, earlier pixels are sent and their buffer is free.
void panel_select(const panel_t *panel, int x, int y, int width, int height);
// RGB565, high byte first.
void panel_write(const uint8_t *pixels, size_t length);
