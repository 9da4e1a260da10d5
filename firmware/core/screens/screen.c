#include "screens/screen.h"

#include "screens/card.h"
#include "screens/header.h"
#include "screens/layout.h"
#include "screens/list.h"
#include "screens/notice.h"
#include "screens/style.h"
#include "screens/test_pattern.h"

static void draw_delivery_warning(canvas_t *canvas, const view_t *view) {
  rect_t bar = layout_warning(view);
  if (bar.height == 0 || !canvas_touches(canvas, bar)) return;
  const font_t *font = view->width >= 300 && bar.height > 24 ? &font_body : &font_small;
  const char *text = layout_is_narrow(view) ? "Alerts failing" : "Alerts are not being delivered";
  int lead = icons_small.cap_height + 6, middle = bar.y + bar.height / 2;
  int x = (bar.width - lead - text_width(font, text)) / 2;
  canvas_fill(canvas, bar, 0, colour_mix(COLOUR_GROUND, status_colour(STATUS_FAILED), 48));
  canvas_icon(canvas, (pen_t){&icons_small, COLOUR_TEXT}, ICON_UNREACHABLE, x, middle);
  canvas_text(canvas, (pen_t){font, COLOUR_TEXT}, text, x + lead, baseline_at(font, middle - 1), bar.width - lead);
}

void screen_draw(canvas_t *canvas, const view_t *view) {
  canvas_fill(canvas, (rect_t){0, 0, view->width, view->height}, 0, COLOUR_GROUND);
  switch (view->screen) {
  case SCREEN_CARD:
    if (layout_is_roomy(view)) draw_header(canvas, view);
    draw_card(canvas, view);
    break;
  case SCREEN_LIST:
    draw_header(canvas, view);
    draw_rows(canvas, view);
    break;
  case SCREEN_IDLE:
    draw_header(canvas, view);
    draw_notice(canvas, view);
    break;
  case SCREEN_SILENT:
    draw_silence(canvas, view);
    draw_rows(canvas, view);
    break;
  case SCREEN_TEST_PATTERN: draw_test_pattern(canvas, view); break;
  default: draw_notice(canvas, view);
  }
  draw_delivery_warning(canvas, view);
}
