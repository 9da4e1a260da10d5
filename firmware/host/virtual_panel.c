#include "virtual_panel.h"

#include <string.h>

// Named as in the data sheets. They are not shared with the core, so that a wrong value there shows as a wrong picture.
enum { SWRESET = 0x01, SLPOUT = 0x11, INVOFF = 0x20, INVON = 0x21, DISPON = 0x29 };
enum { CASET = 0x2a, RASET = 0x2b, RAMWR = 0x2c, MADCTL = 0x36, COLMOD = 0x3a };
enum { MY = 0x80, MX = 0x40, MV = 0x20, BGR = 0x08 };
enum { COLUMNS = 240, ROWS = 320 };

static void reset(virtual_panel_t *panel) {
  panel->awake = panel->on = panel->inverted = false;
  panel->access = 0;
  panel->format = 0x66;
}

void virtual_panel_init(virtual_panel_t *panel, const board_t *board) {
  memset(panel, 0, sizeof *panel);
  // Real memory powers up as noise. Fill it with a colour, so that a pixel that was never drawn stands out.
  memset(panel->memory, 0xa5, sizeof panel->memory);
  panel->board = board;
  reset(panel);
}

static bool require(virtual_panel_t *panel, bool condition, const char *fault) {
  if (!condition && !panel->fault) panel->fault = fault;
  return condition;
}

static void set_span(virtual_panel_t *panel, int *first, int *last, const uint8_t *data, size_t length) {
  if (!require(panel, length == 4, "an address is not four bytes")) return;
  *first = data[0] << 8 | data[1];
  *last = data[2] << 8 | data[3];
}

static void write_memory(virtual_panel_t *panel, const uint8_t *data, size_t length) {
  bool exchanged = panel->access & MV;
  int width = panel->last_x - panel->first_x + 1, height = panel->last_y - panel->first_y + 1;
  bool inside = panel->last_x < (exchanged ? ROWS : COLUMNS) && panel->last_y < (exchanged ? COLUMNS : ROWS);
  if (!require(panel, (panel->format & 7) == 5, "the pixel format is not 16 bits") ||
      !require(panel, width > 0 && height > 0 && inside, "the window is outside the memory") ||
      !require(panel, length == (size_t)(2 * width * height), "the pixels do not fill the window"))
    return;
  for (int y = panel->first_y; y <= panel->last_y; y++) {
    for (int x = panel->first_x; x <= panel->last_x; x++, data += 2) {
      int column = exchanged ? y : x, row = exchanged ? x : y;
      if (panel->access & MX) column = COLUMNS - 1 - column;
      if (panel->access & MY) row = ROWS - 1 - row;
      panel->memory[row][column] = (uint16_t)(data[0] << 8 | data[1]);
    }
  }
  panel->pixels_written += (uint32_t)(width * height);
}

void virtual_panel_receive(virtual_panel_t *panel, uint8_t command, const uint8_t *data, size_t length) {
  if ((command == MADCTL || command == COLMOD) && !require(panel, length == 1, "a mode is not one byte")) return;
  switch (command) {
  case SWRESET: reset(panel); break;
  case SLPOUT: panel->awake = true; break;
  case INVOFF: panel->inverted = false; break;
  case INVON: panel->inverted = true; break;
  case DISPON: panel->on = true; break;
  case CASET: set_span(panel, &panel->first_x, &panel->last_x, data, length); break;
  case RASET: set_span(panel, &panel->first_y, &panel->last_y, data, length); break;
  case RAMWR: write_memory(panel, data, length); break;
  case MADCTL: panel->access = data[0]; break;
  case COLMOD: panel->format = data[0]; break;
  default: break; // voltages and gamma change no pixel's value
  }
}

static void show_pixel(const virtual_panel_t *panel, int column, int row, uint8_t *rgb) {
  const board_t *board = panel->board;
  if (board->mirrored) column = board->columns - 1 - column;
  unsigned pixel = panel->memory[board->first_row + row][board->first_column + column];
  if (panel->inverted != board->inverted) pixel ^= 0xffff;
  if (!panel->awake || !panel->on) pixel = 0;
  bool swapped = ((panel->access & BGR) != 0) != board->bgr;
  rgb[swapped ? 2 : 0] = (uint8_t)((pixel >> 11) * 255 / 31);
  rgb[1] = (uint8_t)((pixel >> 5 & 63) * 255 / 63);
  rgb[swapped ? 0 : 2] = (uint8_t)((pixel & 31) * 255 / 31);
}

void virtual_panel_picture(const virtual_panel_t *panel, picture_t *picture) {
  int columns = panel->board->columns, rows = panel->board->rows;
  bool landscape = panel->access & MV;
  picture->width = landscape ? rows : columns;
  picture->height = landscape ? columns : rows;
  uint8_t *rgb = picture->rgb;
  for (int y = 0; y < picture->height; y++)
    for (int x = 0; x < picture->width; x++, rgb += 3)
      show_pixel(panel, columns - 1 - (landscape ? y : x), landscape ? x : rows - 1 - y, rgb);
}
