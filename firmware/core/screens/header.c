#include "screens/header.h"

#include "screens/layout.h"
#include "screens/style.h"
#include <stdio.h>

static int draw_counts(canvas_t *canvas, const view_t *view, int x, int middle, int right) {
  const font_t *font = layout_is_narrow(view) ? &font_small : &font_body;
  int gap = view->width >= 300 ? 13 : layout_is_narrow(view) ? 6 : 9;
  for (int status = 0; status < STATUS_COUNT; status++) {
    if (view->counts[status] == 0) continue;
    label_t count;
    snprintf(count.text, sizeof count.text, "%d", view->counts[status]);
    int end = x + icons_small.cap_height + 4 + text_width(font, count.text);
    if (end > right) return right;
    canvas_icon(canvas, (pen_t){&icons_small, status_colour((status_t)status)}, status_icon((status_t)status), x,
                middle);
    canvas_right(canvas, (pen_t){font, COLOUR_TEXT}, count.text, end, baseline_at(font, middle));
    x = end + gap;
  }
  return x;
}

// Draws a crossed bell, with the mute's end if that fits between `left` and `right`.
static void draw_mute(canvas_t *canvas, const view_t *view, int left, int right, int middle) {
  label_t until;
  snprintf(until.text, sizeof until.text, "until %.12s",
           label_future(view->muted_until, view->now, view->utc_offset).text);
  pen_t pen = {&font_small, COLOUR_TEXT};
  int width = icons_small.cap_height;
  if (left + width + 4 + text_width(pen.font, until.text) <= right)
    width += 4 + canvas_right(canvas, pen, until.text, right, baseline_at(pen.font, middle));
  canvas_icon(canvas, (pen_t){&icons_small, COLOUR_TEXT}, ICON_MUTED, right - width, middle);
}

void draw_header(canvas_t *canvas, const view_t *view) {
  rect_t header = layout_header(view);
  if (!canvas_touches(canvas, header)) return;
  int inset = layout_margin(view) + (layout_is_narrow(view) ? 4 : 8), middle = header.height / 2;
  int right = view->width - inset;

  int list_pages = view->pages - view->card_pages;
  if (view->screen == SCREEN_LIST && list_pages > 1) {
    label_t page;
    snprintf(page.text, sizeof page.text, "%d/%d", view->page - view->card_pages + 1, list_pages);
    pen_t pen = {&font_small, COLOUR_TEXT};
    int width = text_width(pen.font, page.text);
    right -= width + 12 - (layout_is_narrow(view) ? 4 : 8);
    canvas_fill(canvas, (rect_t){right, middle - 9, width + 12, 19}, 9, colour_mix(COLOUR_ROW, COLOUR_FAINT, 35));
    canvas_text(canvas, pen, page.text, right + 6, baseline_at(pen.font, middle), width);
    right -= layout_is_narrow(view) ? 3 : 8;
  }
  if (view->reconnecting) {
    right -= icons_small.cap_height;
    canvas_icon(canvas, (pen_t){&icons_small, COLOUR_TEXT}, ICON_UNREACHABLE, right, middle);
    right -= 8;
  }
  int bell = view->muted_until ? icons_small.cap_height + 10 : 0;
  int used = draw_counts(canvas, view, inset, middle, right - bell);
  label_t time = label_time_of_day(view->now, view->utc_offset);
  // Room is kept for the widest time, so that the bell does not move as the clock ticks.
  int clock = text_width(&font_body, "00:00");
  if (used + bell + clock <= right) {
    canvas_right(canvas, (pen_t){&font_body, COLOUR_DETAIL}, time.text, right, baseline_at(&font_body, middle));
    right -= clock + 10;
  }
  if (bell) draw_mute(canvas, view, used, right, middle);
}
