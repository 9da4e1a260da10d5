// Drawing into one strip of the screen. A screen is drawn whole for every strip, and what falls outside is skipped,
// so no frame buffer is needed. All of it is integer arithmetic: every processor gives the same pixels.
#pragma once

#include "draw/generated/icons.h"
#include "text/text.h"

typedef uint32_t colour_t; // 0xRRGGBB

typedef struct {
  int x, y, width, height;
} rect_t;

typedef struct {
  uint16_t *pixels; // RGB565
  int width, top, rows;
} canvas_t;

typedef struct {
  const font_t *font;
  colour_t colour;
} pen_t;

typedef enum { ALIGN_LEFT, ALIGN_CENTRE } align_t;

static inline int min_int(int a, int b) {
  return a < b ? a : b;
}

static inline int max_int(int a, int b) {
  return a > b ? a : b;
}

colour_t colour_mix(colour_t from, colour_t to, int percent);
uint16_t colour_rgb565(colour_t colour);

bool canvas_touches(const canvas_t *canvas, rect_t area);
void canvas_fill(canvas_t *canvas, rect_t area, int radius, colour_t colour);
void canvas_icon(canvas_t *canvas, pen_t pen, icon_t icon, int x, int middle);

// One line in at most `room` pixels. Returns the width that it took.
int canvas_text(canvas_t *canvas, pen_t pen, const char *text, int x, int baseline, int room);
void canvas_centred(canvas_t *canvas, pen_t pen, const char *text, int x, int baseline, int room);
// Text that ends at `right`. Returns its width.
int canvas_right(canvas_t *canvas, pen_t pen, const char *text, int right, int baseline);

int line_pitch(const font_t *font);
int paragraph_lines(const font_t *font, const char *text, int room, int most);
// From the top of the first line's capitals to the last line's baseline.
int paragraph_height(const font_t *font, int lines);
// Draws the lines whose baselines lie within `area`. If text is left over, the last line ends in an ellipsis.
void canvas_paragraph(canvas_t *canvas, pen_t pen, const char *text, rect_t area, align_t align);
