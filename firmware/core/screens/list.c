#include "screens/list.h"

#include "screens/layout.h"
#include "screens/session_names.h"
#include "screens/style.h"
#include <stdio.h>
#include <string.h>

typedef struct {
  colour_t ground, accent, text, detail;
  label_t elapsed, note;
  bool muted;
} row_style_t;

static label_t note_for(const view_t *view, const session_t *session) {
  label_t note;
  if (session->stale) return (label_t){"stale"};
  if (session->limit_resets > view->now) {
    snprintf(note.text, sizeof note.text, "resets %.12s",
             label_future(session->limit_resets, view->now, view->utc_offset).text);
    return note;
  }
  if (session->acknowledged) return (label_t){"seen"};
  if (session->status == STATUS_COMPLETED) return (label_t){"done"};
  if (!session->deadline) return (label_t){""};
  if (session->deadline <= view->now) return (label_t){"due"};
  snprintf(note.text, sizeof note.text, "%.12s left", label_elapsed(session->deadline - view->now).text);
  return note;
}

static row_style_t style_for(const view_t *view, const session_t *session) {
  // When the gateway is silent, the rows may be out of date. Draw them grey, and without ticking times.
  if (view->screen == SCREEN_SILENT) return (row_style_t){0x181818, 0x787878, 0x989898, 0x707070, {""}, {""}, false};
  row_style_t style = {COLOUR_ROW,
                       status_colour(session->status),
                       COLOUR_TEXT,
                       COLOUR_DETAIL,
                       (view->width >= 300 ? label_elapsed : label_brief)(view->now - session->urgency.since),
                       note_for(view, session),
                       session->muted && !view->muted_until}; // when all are muted, the header says so once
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
  return max_int(canvas_right(canvas, pen, time->text, right, baseline) + 9, text_width(pen.font, widest) + 4);
}

static icon_t icon_for(const session_t *session) {
  return session->stale ? ICON_STALE : status_icon(session->status);
}

// Returns the width that it took, including a gap.
static int draw_bell(canvas_t *canvas, const row_style_t *style, int right, int baseline) {
  if (!style->muted) return 0;
  int size = icons_small.cap_height;
  canvas_icon(canvas, (pen_t){&icons_small, style->detail}, ICON_MUTED, right - size, baseline - size / 2 + 1);
  return size + 5;
}

static bool is_broad(rect_t row) {
  return row.width >= 280;
}

static bool is_large(rect_t row) {
  return is_broad(row) && row.height >= LARGE_ROW_HEIGHT;
}

static int gap_in(rect_t row) {
  return is_large(row) ? 10 : row.height >= 46 ? 8 : 6;
}

// The two lines of a wide row, less what the times and the bell have taken.
typedef struct {
  int x, upper, lower;
  int upper_room, lower_room;
} row_lines_t;

// Draws the icon and the times. `above` is the height of the first line's capitals, and `below` the distance from that
// line's baseline to the last one's.
static row_lines_t draw_row_ends(canvas_t *canvas, const session_t *session, const row_style_t *style, rect_t row,
                                 const font_t *detail, int above, int below) {
  pen_t icon = {is_large(row) ? &icons_large : &icons_medium, style->accent};
  int pad = is_broad(row) ? 10 : 7, right = row.x + row.width - pad;
  canvas_icon(canvas, icon, icon_for(session), row.x + pad, row.y + row.height / 2);

  row_lines_t lines = {.x = row.x + 2 * pad + icon.font->cap_height, .upper = row.y + (row.height + above - below) / 2};
  lines.lower = lines.upper + below;
  pen_t time = {is_broad(row) ? &font_body : &font_small, style->detail}, note = {detail, style->accent};
  lines.upper_room = right - lines.x - draw_time(canvas, time, &style->elapsed, "00m", right, lines.upper);
  lines.upper_room -= draw_bell(canvas, style, lines.x + lines.upper_room, lines.upper);
  lines.lower_room = right - lines.x - draw_time(canvas, note, &style->note, "", right, lines.lower);
  return lines;
}

static void draw_titled_row(canvas_t *canvas, const session_t *session, const row_style_t *style, rect_t row) {
  static const font_t *const fonts[] = {&font_strong, &font_body, NULL};
  int below = gap_in(row) + font_small.cap_height;
  // Drawing on a canvas with no rows only measures.
  int room = draw_row_ends(&(canvas_t){0}, session, style, row, &font_small, 0, 0).upper_room;
  pen_t pen = {largest_fitting(fonts, session->title, room), style->text};
  int title_lines = paragraph_lines(pen.font, session->title, room, is_large(row) ? 2 : 1);
  if (title_lines > 1) below += line_pitch(pen.font) - 3;

  row_lines_t lines = draw_row_ends(canvas, session, style, row, &font_small, fonts[0]->cap_height, below);
  rect_t area = {lines.x, lines.upper - pen.font->cap_height, room, paragraph_height(pen.font, title_lines)};
  canvas_paragraph(canvas, pen, session->title, area, ALIGN_LEFT);
  draw_place(canvas, (pen_t){&font_small, style->detail}, session, true, lines.x, lines.lower, lines.lower_room);
}

static void draw_untitled_row(canvas_t *canvas, const session_t *session, const row_style_t *style, rect_t row) {
  static const font_t *const names[] = {&font_title, &font_strong, &font_body, NULL};
  const font_t *const *fonts = is_large(row) ? names : names + 1;
  pen_t detail = {is_large(row) ? &font_body : &font_small, style->detail};
  row_lines_t lines = draw_row_ends(canvas, session, style, row, detail.font, fonts[0]->cap_height,
                                    gap_in(row) + detail.font->cap_height);
  // Shorten a long project name to keep room for the branch, since only the branch tells two worktrees apart.
  int for_project = lines.upper_room - branch_reserve(detail.font, session);
  pen_t name = {largest_fitting(fonts, session->project, for_project), style->text};
  int used = canvas_text(canvas, name, session->project, lines.x, lines.upper, for_project);
  draw_branch(canvas, detail, session, lines.x + used, lines.upper, lines.upper_room - used);
  draw_agent_and_machine(canvas, detail, " · ", session, lines.x, lines.lower, lines.lower_room);
}

static void draw_narrow_row(canvas_t *canvas, const session_t *session, const row_style_t *style, rect_t row) {
  static const font_t *const titles[] = {&font_body, &font_small, NULL};
  int x = row.x + 6, right = row.x + row.width - 6, baseline = row.y + (row.height - 49) / 2 + 13;
  pen_t detail = {&font_small, style->detail};
  int room = right - x - draw_bell(canvas, style, right, baseline);
  if (session->title[0]) {
    pen_t pen = {largest_fitting(titles, session->title, room), style->text};
    canvas_text(canvas, pen, session->title, x, baseline, room);
    draw_place(canvas, detail, session, true, x, baseline + 17, right - x);
  } else {
    int used = canvas_text(canvas, (pen_t){&font_body, style->text}, session->project, x, baseline, room);
    draw_branch(canvas, detail, session, x + used, baseline, room - used);
    draw_agent_and_machine(canvas, detail, " · ", session, x, baseline + 17, right - x);
  }

  baseline += 35;
  canvas_icon(canvas, (pen_t){&icons_small, style->accent}, icon_for(session), x, baseline - 5);
  x += icons_small.cap_height + 5;
  // On the narrowest panel, "resets Tue 17:00" has room only without its first word.
  const char *note = style->note.text, *space = strchr(note, ' ');
  if (space && text_width(&font_small, note) > right - x) note = space + 1;
  if (note[0]) right -= canvas_right(canvas, (pen_t){&font_small, style->accent}, note, right, baseline) + 9;
  int end = x + text_width(&font_small, style->elapsed.text);
  if (end <= right) canvas_right(canvas, detail, style->elapsed.text, end, baseline);
}

void draw_rows(canvas_t *canvas, const view_t *view) {
  for (int i = 0; i < view->session_count; i++) {
    rect_t row = layout_row(view, i);
    if (!canvas_touches(canvas, row)) continue;
    const session_t *session = view->sessions[i];
    row_style_t style = style_for(view, session);
    canvas_fill(canvas, row, 9, style.ground);
    if (layout_is_narrow(view))
      draw_narrow_row(canvas, session, &style, row);
    else
      (session->title[0] ? draw_titled_row : draw_untitled_row)(canvas, session, &style, row);
  }
}
