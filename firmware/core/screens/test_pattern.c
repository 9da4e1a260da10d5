#include "screens/test_pattern.h"

#include "screens/style.h"

void draw_test_pattern(canvas_t *canvas, const view_t *view) {
  static const struct {
    const char *name;
    colour_t colour, ink;
  } patches[] = {
      {"Red", 0xff0000, 0xffffff},   {"Green", 0x00ff00, 0x000000}, {"Blue", 0x0000ff, 0xffffff},
      {"White", 0xffffff, 0x000000}, {"Grey", 0x808080, 0x000000},  {"Black", 0x000000, 0xffffff},
  };
  enum { PATCHES = sizeof patches / sizeof patches[0], STEPS = 16, INSET = 4, TITLE = 26 };
  canvas_fill(canvas, (rect_t){0, 0, view->width, view->height}, 0, 0xffffff);
  canvas_fill(canvas, (rect_t){1, 1, view->width - 2, view->height - 2}, 0, 0x000000);
  canvas_centred(canvas, (pen_t){&font_body, 0xffffff}, "This side up", 0, 19, view->width);

  int width = view->width - 2 * INSET, ramp = view->height / 8, height = view->height - TITLE - INSET - ramp - 2;
  int columns = view->width > view->height ? 3 : 2, rows = PATCHES / columns;
  for (int i = 0; i < PATCHES; i++) {
    int column = columns == 3 ? i % 3 : i / 3, row = columns == 3 ? i / 3 : i % 3;
    int left = width * column / columns, top = height * row / rows;
    rect_t patch = {INSET + left, TITLE + top, width * (column + 1) / columns - left, height * (row + 1) / rows - top};
    const font_t *font = patch.width >= 76 ? &font_strong : &font_body;
    canvas_fill(canvas, patch, 0, patches[i].colour);
    canvas_centred(canvas, (pen_t){font, patches[i].ink}, patches[i].name, patch.x,
                   baseline_at(font, patch.y + patch.height / 2), patch.width);
  }
  for (int step = 0; step < STEPS; step++) {
    int left = width * step / STEPS;
    rect_t bar = {INSET + left, view->height - INSET - ramp, width * (step + 1) / STEPS - left, ramp};
    canvas_fill(canvas, bar, 0, 0x111111u * (colour_t)step);
  }
}
