#include "screens/layout.h"

#define ROW_GAP 3
#define ROW_HEIGHT 44
#define AIRY_ROW_HEIGHT 50
#define NARROW_ROW_HEIGHT 62

bool layout_is_narrow(const view_t *view) {
  return view->width < 200;
}

bool layout_is_roomy(const view_t *view) {
  return !layout_is_narrow(view) && view->height >= 200;
}

int layout_margin(const view_t *view) {
  return (layout_is_roomy(view) ? 6 : 3) + view->board->corner_inset;
}

rect_t layout_header(const view_t *view) {
  int height = layout_is_roomy(view) ? 32 : view->height > 150 ? 28 : 25;
  if (view->screen == SCREEN_SILENT) height = view->height >= 200 ? 84 : view->height > 150 ? 72 : 66;
  return (rect_t){0, 0, view->width, height};
}

rect_t layout_warning(const view_t *view) {
  int height = !view->delivery_failing ? 0 : view->height >= 200 ? 26 : 20;
  return (rect_t){0, view->height - height, view->width, height};
}

rect_t layout_body(const view_t *view) {
  int top = layout_header(view).height, margin = layout_margin(view);
  if (view->screen == SCREEN_SILENT) top += margin;
  int bottom = layout_warning(view).y - (view->delivery_failing ? 2 : margin);
  return (rect_t){margin, top, view->width - 2 * margin, bottom - top};
}

static int rows_of_height(const view_t *view, int height) {
  return min_int((layout_body(view).height + ROW_GAP) / height, MOST_ROWS);
}

int layout_row_capacity(const view_t *view) {
  return max_int(rows_of_height(view, layout_is_narrow(view) ? NARROW_ROW_HEIGHT : ROW_HEIGHT), 1);
}

int layout_rows_per_page(const view_t *view, int sessions) {
  int large = rows_of_height(view, LARGE_ROW_HEIGHT + ROW_GAP);
  if (sessions <= large && view->width >= 300) return large;
  int airy = layout_is_narrow(view) ? MOST_ROWS : rows_of_height(view, AIRY_ROW_HEIGHT);
  return min_int(max_int(sessions, airy), layout_row_capacity(view));
}

rect_t layout_row(const view_t *view, int index) {
  rect_t body = layout_body(view);
  int pitch = (body.height + ROW_GAP) / view->rows_per_page;
  return (rect_t){body.x, body.y + index * pitch, body.width, pitch - ROW_GAP};
}
