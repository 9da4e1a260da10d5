#include "draw/panel.h"

#include "base/platform.h"

enum {
  SOFT_RESET = 0x01,
  SLEEP_OUT = 0x11,
  NORMAL_MODE = 0x13,
  INVERSION_OFF = 0x20,
  INVERSION_ON = 0x21,
  DISPLAY_ON = 0x29,
  COLUMN_ADDRESS = 0x2a,
  ROW_ADDRESS = 0x2b,
  MEMORY_WRITE = 0x2c,
  ACCESS_CONTROL = 0x36,
  PIXEL_FORMAT = 0x3a,
};
enum { MIRROR_ROWS = 0x80, MIRROR_COLUMNS = 0x40, EXCHANGE = 0x20, BGR = 0x08 };
enum { MEMORY_COLUMNS = 240, MEMORY_ROWS = 320 };

// Both data sheets ask for 120 ms after a reset and after waking.
#define SETTLE_MS 120

typedef struct {
  uint8_t command, length, data[3];
} step_t;

// Drive voltages for the 2.8 inch glass, which looks washed out at the controller's reset values.
static const step_t ili9341_steps[] = {
    {0xc0, 1, {0x23}},       // GVDD 4.6 V
    {0xc1, 1, {0x10}},       // step-up factor
    {0xc5, 2, {0x3e, 0x28}}, // VCOM 4.25 V and -1.5 V
    {0xc7, 1, {0x86}},       // VCOM offset
    {0x26, 1, {0x01}},       // gamma 2.2
};

static void send(uint8_t command) {
  platform_panel_command(command, NULL, 0);
}

void panel_start(const board_t *board) {
  send(SOFT_RESET);
  platform_sleep(SETTLE_MS);
  if (board->controller == PANEL_ILI9341)
    for (size_t i = 0; i < sizeof ili9341_steps / sizeof ili9341_steps[0]; i++)
      platform_panel_command(ili9341_steps[i].command, ili9341_steps[i].data, ili9341_steps[i].length);
  send(SLEEP_OUT);
  platform_sleep(SETTLE_MS);
  const uint8_t rgb565 = 0x55;
  platform_panel_command(PIXEL_FORMAT, &rgb565, 1);
  send(NORMAL_MODE);
}

panel_t panel_configure(const board_t *board, const look_t *look) {
  // Zero quarter turns means landscape, because that is how these displays stand on a desk.
  static const uint8_t turns[] = {EXCHANGE | MIRROR_COLUMNS, MIRROR_COLUMNS | MIRROR_ROWS, EXCHANGE | MIRROR_ROWS, 0};
  uint8_t access = turns[look->quarter_turns % 4];
  if (board->mirrored) access ^= MIRROR_COLUMNS;
  if (look->bgr) access |= BGR;
  platform_panel_command(ACCESS_CONTROL, &access, 1);
  send(look->inverted ? INVERSION_ON : INVERSION_OFF);

  // A mirrored axis is addressed from the far edge of the controller's memory. If the glass is smaller than that
  // memory, its offset changes too.
  int column = (access & MIRROR_COLUMNS) ? MEMORY_COLUMNS - board->columns - board->first_column : board->first_column;
  int row = (access & MIRROR_ROWS) ? MEMORY_ROWS - board->rows - board->first_row : board->first_row;
  if (access & EXCHANGE) return (panel_t){board->rows, board->columns, row, column};
  return (panel_t){board->columns, board->rows, column, row};
}

void panel_show(void) {
  send(DISPLAY_ON);
}

static void send_span(uint8_t command, int first, int count) {
  int last = first + count - 1;
  const uint8_t span[] = {(uint8_t)(first >> 8), (uint8_t)first, (uint8_t)(last >> 8), (uint8_t)last};
  platform_panel_command(command, span, sizeof span);
}

void panel_select(const panel_t *panel, int x, int y, int width, int height) {
  send_span(COLUMN_ADDRESS, panel->x_offset + x, width);
  send_span(ROW_ADDRESS, panel->y_offset + y, height);
}

void panel_write(const uint8_t *pixels, size_t length) {
  platform_panel_pixels(MEMORY_WRITE, pixels, length);
}
