#include "screens/screen.h"

#define SHORTEST_BRANCH 44

colour_t status_colour(status_t status) {
  static const colour_t colours[] = STATUS_COLOURS;
  return colours[status];
}

icon_t status_icon(status_t status) {
  static const icon_t icons[STATUS_COUNT] = {
      [STATUS_NEEDS_ATTENTION] = ICON_NEEDS_ATTENTION,
      [STATUS_FAILED] = ICON_FAILED,
      [STATUS_COMPLETED] = ICON_COMPLETED,
      [STATUS_WORKING] = ICON_WORKING,
      [STATUS_WAITING] = ICON_WAITING,
  };
  return icons[status];
}

int baseline_at(const font_t *font, int middle) {
  return middle + (font->cap_height + 1) / 2;
}

const font_t *largest_fitting(const font_t *const *fonts, const char *text, int room) {
  while (fonts[1] && text_width(*fonts, text) > room) fonts++;
  return *fonts;
}

int branch_reserve(const font_t *font, const session_t *session) {
  return session->branch[0] ? BRANCH_GAP + min_int(SHORTEST_BRANCH, text_width(font, session->branch)) : 0;
}

void draw_branch(canvas_t *canvas, pen_t pen, const session_t *session, int x, int baseline, int room) {
  if (room >= branch_reserve(pen.font, session))
    canvas_text(canvas, pen, session->branch, x + BRANCH_GAP, baseline, room - BRANCH_GAP);
}

void draw_origin(canvas_t *canvas, pen_t pen, const char *joint, const session_t *session, int x, int baseline,
                 int room) {
  int shared = room - text_width(pen.font, joint);
  int for_agent = max_int(shared - text_width(pen.font, session->machine), shared / 2);
  int used = canvas_text(canvas, pen, session->agent, x, baseline, for_agent);
  used += canvas_text(canvas, pen, joint, x + used, baseline, room - used);
  canvas_text(canvas, pen, session->machine, x + used, baseline, room - used);
}

static void draw_delivery_warning(canvas_t *canvas, const view_t *view) {
  rect_t bar = layout_warning(view);
  if (bar.height == 0 || !canvas_touches(canvas, bar)) return;
  const font_t *font = view->width >= 300 && bar.height > 24 ? &font_body : &font_small;
  const char *text = layout_is_narrow(view) ? "Alerts failing" : "Alerts are not being delivered";
  int lead = icons_small.cap_height + 6, middle = bar.y + bar.height / 2;
  int x = (bar.width - lead - text_width(font, text)) / 2;
  canvas_fill(canvas, bar, 0, colour_mix(COLOUR_GROUND, status_colour(STATUS_FAILED), 48));
  canvas_icon(canvas, (pen_t){&icons_small, COLOUR_TEXT}, ICON_MUTED, x, middle);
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
