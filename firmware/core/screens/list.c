#include "screens/list.h"

#include "screens/layout.h"
#include "screens/session_names.h"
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
  int used = draw_counts(canvas, view, inset, middle, right);
  label_t time = label_time_of_day(view->now, view->utc_offset);
  if (used + text_width(&font_body, time.text) <= right)
    canvas_right(canvas, (pen_t){&font_body, COLOUR_DETAIL}, time.text, right, baseline_at(&font_body, middle));
}

typedef struct {
  colour_t ground, accent, text, detail;
  label_t elapsed, note;
} row_style_t;

static label_t note_for(const view_t *view, const session_t *session) {
  if (session->stale) return (label_t){"stale"};
  if (session->acknowledged) return (label_t){"seen"};
  if (session->status == STATUS_COMPLETED) return (label_t){"done"};
  if (!session->deadline) return (label_t){""};
  if (session->deadline <= view->now) return (label_t){"due"};
  label_t note;
  snprintf(note.text, sizeof note.text, "%.12s left", label_countdown(session->deadline - view->now).text);
  return note;
}

static row_style_t style_for(const view_t *view, const session_t *session) {
  // When the gateway is silent, the rows may be out of date. Draw them grey, and without ticking times.
  if (view->screen == SCREEN_SILENT) return (row_style_t){0x181818, 0x787878, 0x989898, 0x707070, {""}, {""}};
  row_style_t style = {COLOUR_ROW,
                       status_colour(session->status),
                       COLOUR_TEXT,
                       COLOUR_DETAIL,
                       (view->width >= 300 ? label_elapsed : label_brief)(view->now - session->urgency.since),
                       note_for(view, session)};
  if (session->urgency.rank >= RANK_SETTLED) {
    style.accent = style.detail = COLOUR_SETTLED;
    style.text = COLOUR_DETAIL;
  } else if (session->status == STATUS_COMPLETED) {
    style.ground = colour_mix(COLOUR_GROUND, style.accent, 24);
  }
  return style;
}

// Room is kept for the widest form of a time, so that the text beside it does not move as it ticks.
static int draw_time(canvas_t *canvas, pen_t pen, const label_t *time, const char *widest, int right, int baseline) {
  if (!time->text[0]) return 0;
  return max_int(canvas_ticking(canvas, pen, time->text, right, baseline) + 9, text_width(pen.font, widest) + 4);
}

static void draw_wide_row(canvas_t *canvas, const session_t *session, const row_style_t *style, rect_t row) {
  static const font_t *const names[] = {&font_title, &font_strong, &font_body, NULL};
  bool broad = row.width >= 280, large = broad && row.height >= LARGE_ROW_HEIGHT;
  const font_t *const *fonts = large ? names : names + 1;
  pen_t icon = {large ? &icons_large : &icons_medium, style->accent};
  pen_t detail = {large ? &font_body : &font_small, style->detail};
  int pad = broad ? 10 : 7, gap = large ? 10 : row.height >= 46 ? 8 : 6;
  int x = row.x + 2 * pad + icon.font->cap_height, right = row.x + row.width - pad;
  int below = gap + detail.font->cap_height, upper = row.y + (row.height + fonts[0]->cap_height - below) / 2;
  canvas_icon(canvas, icon, status_icon(session->status), row.x + pad, row.y + row.height / 2);

  pen_t time = {broad ? &font_body : &font_small, style->detail};
  int room = right - x - draw_time(canvas, time, &style->elapsed, "00m", right, upper);
  // Shorten a long project name to keep room for the branch, since only the branch tells two worktrees apart.
  int for_project = room - branch_reserve(detail.font, session);
  pen_t name = {largest_fitting(fonts, session->project, for_project), style->text};
  int used = canvas_text(canvas, name, session->project, x, upper, for_project);
  draw_branch(canvas, detail, session, x + used, upper, room - used);

  room = right - x - draw_time(canvas, (pen_t){detail.font, style->accent}, &style->note, "", right, upper + below);
  draw_agent_and_machine(canvas, detail, " · ", session, x, upper + below, room);
}

static void draw_narrow_row(canvas_t *canvas, const session_t *session, const row_style_t *style, rect_t row) {
  int x = row.x + 6, right = row.x + row.width - 6, baseline = row.y + (row.height - 49) / 2 + 13;
  pen_t detail = {&font_small, style->detail};
  int used = canvas_text(canvas, (pen_t){&font_body, style->text}, session->project, x, baseline, right - x);
  draw_branch(canvas, detail, session, x + used, baseline, right - x - used);
  draw_agent_and_machine(canvas, detail, " · ", session, x, baseline + 17, right - x);

  baseline += 35;
  canvas_icon(canvas, (pen_t){&icons_small, style->accent}, status_icon(session->status), x, baseline - 5);
  x += icons_small.cap_height + 5;
  right -= draw_time(canvas, (pen_t){&font_small, style->accent}, &style->note, "", right, baseline);
  int end = x + text_width(&font_small, style->elapsed.text);
  if (end <= right) canvas_right(canvas, detail, style->elapsed.text, end, baseline);
}

void draw_rows(canvas_t *canvas, const view_t *view) {
  for (int i = 0; i < view->session_count; i++) {
    rect_t row = layout_row(view, i);
    if (!canvas_touches(canvas, row)) continue;
    row_style_t style = style_for(view, view->sessions[i]);
    canvas_fill(canvas, row, 9, style.ground);
    (layout_is_narrow(view) ? draw_narrow_row : draw_wide_row)(canvas, view->sessions[i], &style, row);
  }
}
