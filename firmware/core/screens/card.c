#include "screens/card.h"

#include "screens/layout.h"
#include "screens/session_names.h"
#include "screens/style.h"
#include <stdio.h>

#define PILL_HEIGHT 24
#define FOOTER_HEIGHT (PILL_HEIGHT + 2)
#define NAMES_GAP 7
#define RESET_GAP 8

typedef struct {
  const view_t *view;
  const session_t *session;
  colour_t ground, ink, soft_ink;
  rect_t room; // what is left to draw in; each part takes its share
  int gap;
} card_t;

static bool has_footer(const view_t *view) {
  return view->height >= 200;
}

static void take_height(card_t *card, int height) {
  card->room.y += height;
  card->room.height -= height;
}

static int take_line(card_t *card, const font_t *font, int gap_below) {
  int baseline = card->room.y + font->cap_height;
  take_height(card, font->cap_height + gap_below);
  return baseline;
}

// Draws "+2 more". Returns the width that it took, including a gap.
static int draw_more_pill(canvas_t *canvas, const card_t *card, const font_t *font, int right, int middle) {
  if (card->view->more <= 0) return 0;
  label_t more;
  snprintf(more.text, sizeof more.text, "+%d more", card->view->more);
  int height = font->cap_height + 11, width = text_width(font, more.text) + height - 8;
  canvas_fill(canvas, (rect_t){right - width, middle - height / 2, width, height}, height / 2, card->ink);
  canvas_centred(canvas, (pen_t){font, card->ground}, more.text, right - width, baseline_at(font, middle - 1), width);
  return width + 4;
}

// Marks a muted session. Returns the width that it took, including a gap.
static int draw_bell(canvas_t *canvas, const card_t *card, int right, int middle) {
  if (!card->session->muted) return 0;
  canvas_icon(canvas, (pen_t){&icons_small, card->ink}, ICON_MUTED, right - icons_small.cap_height, middle);
  return icons_small.cap_height + 4;
}

static void draw_heading(canvas_t *canvas, card_t *card) {
  const view_t *view = card->view;
  bool narrow = layout_is_narrow(view), large = !narrow && view->height > 150;
  pen_t pen = {large ? &font_strong : &font_body, card->ink}, icon = {large ? &icons_medium : &icons_small, card->ink};
  int x = card->room.x, right = x + card->room.width, baseline = take_line(card, pen.font, card->gap + 2);
  int middle = baseline - (pen.font->cap_height + 1) / 2;
  canvas_icon(canvas, icon, status_icon(card->session->status), x, middle);
  x += icon.font->cap_height + (large ? 8 : 5);

  int64_t waited = view->now - card->session->urgency.since;
  if (narrow) {
    int below = take_line(card, &font_strong, card->gap + 6);
    canvas_text(canvas, (pen_t){&font_strong, card->ink}, label_elapsed(waited).text, card->room.x, below,
                card->room.width);
    draw_bell(canvas, card, right, below - font_strong.cap_height / 2);
  } else {
    bool shares_line = !has_footer(view) && view->more > 0;
    label_t time = (shares_line || (large && view->width < 300) ? label_brief : label_elapsed)(waited);
    right -= max_int(canvas_right(canvas, pen, time.text, right, baseline), text_width(pen.font, "00m")) + 5;
    if (shares_line) right -= draw_more_pill(canvas, card, &font_small, right, middle);
    right -= draw_bell(canvas, card, right, middle);
  }
  const char *words = card->session->status != STATUS_FAILED ? "Needs you"
                      : card->session->limited               ? "Usage limit"
                                                             : "Failed";
  pen.font = largest_fitting((const font_t *const[]){pen.font, &font_body, &font_small, NULL}, words, right - x);
  canvas_text(canvas, pen, words, x, baseline, right - x);
}

// For a session with no title.
static void draw_project(canvas_t *canvas, card_t *card) {
  static const font_t *const wide[] = {&font_hero, &font_title, NULL};
  static const font_t *const narrow[] = {&font_hero, &font_title, &font_strong, NULL};
  const font_t *const *fonts = card->view->width < 300 ? narrow : wide;
  // On the smallest panel, the largest type would leave no line for the session's message.
  if (card->room.height < 84) fonts++;
  const font_t *font = largest_fitting(fonts, card->session->project, card->room.width);
  int baseline = take_line(card, font, font->cap_height / 4 + card->gap / 2 + 1);
  int used =
      canvas_text(canvas, (pen_t){font, card->ink}, card->session->project, card->room.x, baseline, card->room.width);
  pen_t pen = {&font_body, card->soft_ink};
  int beside = card->room.width - used;
  // On a tall card, a branch that does not fit beside the project gets its own line: only it tells two worktrees apart.
  if (card->view->height >= 300 && card->session->branch[0] &&
      text_width(pen.font, card->session->branch) + BRANCH_GAP > beside) {
    if (layout_is_narrow(card->view)) pen.font = &font_small;
    canvas_text(canvas, pen, card->session->branch, card->room.x, take_line(card, pen.font, card->gap),
                card->room.width);
  } else {
    draw_branch(canvas, pen, card->session, card->room.x + used, baseline, beside);
  }
}

static void draw_agent_line(canvas_t *canvas, card_t *card) {
  pen_t pen = {card->view->width >= 300 ? &font_body : &font_small, card->soft_ink};
  int x = card->room.x, room = card->room.width;
  if (layout_is_narrow(card->view)) {
    canvas_text(canvas, pen, card->session->agent, x, take_line(card, pen.font, 7), room);
    int baseline = take_line(card, pen.font, card->gap + 4), used = canvas_text(canvas, pen, "on ", x, baseline, room);
    canvas_text(canvas, pen, card->session->machine, x + used, baseline, room - used);
    return;
  }
  draw_agent_and_machine(canvas, pen, " on ", card->session, x, take_line(card, pen.font, card->gap + 1), room);
}

static int footer_middle(const card_t *card) {
  return card->room.y + card->room.height - PILL_HEIGHT / 2 + 4;
}

static void draw_hint(canvas_t *canvas, const card_t *card, int width) {
  const char *hint = card->view->board->touch.pressed == NO_PIN ? "Press to acknowledge" : "Tap to acknowledge";
  if (layout_is_roomy(card->view) && text_width(&font_small, hint) <= width)
    canvas_text(canvas, (pen_t){&font_small, card->soft_ink}, hint, card->room.x,
                baseline_at(&font_small, footer_middle(card)), width);
}

static void draw_footer(canvas_t *canvas, card_t *card) {
  rect_t *room = &card->room;
  int used = draw_more_pill(canvas, card, &font_body, room->x + room->width + 4, footer_middle(card));
  draw_hint(canvas, card, room->width - used);
  room->height -= FOOTER_HEIGHT;
}

static bool is_ample(const view_t *view) {
  return view->width >= 300 || layout_is_roomy(view);
}

static int height_of(const font_t *font, const char *text, int width, int most_lines) {
  return paragraph_height(font, paragraph_lines(font, text, width, most_lines));
}

// The height that the title and the names leave for what follows: a limit's reset, or the start of the message.
static int kept_for_message(const card_t *card) {
  const view_t *view = card->view;
  const font_t *font = is_ample(view) ? &font_body : &font_small;
  if (card->session->limit_resets) return font_strong.cap_height + RESET_GAP + font_small.cap_height;
  int most_lines = layout_is_narrow(view) ? 4 : layout_is_roomy(view) ? 3 : 2;
  return height_of(font, card->session->message, card->room.width, most_lines);
}

static int lines_within(const font_t *font, int height, int most) {
  while (most > 1 && paragraph_height(font, most) > height) most--;
  return most;
}

// The title is in the largest font that holds all of it, on as many lines as the message can spare. If none does, it is
// cut, in a font that stands out from the message.
static void draw_title(canvas_t *canvas, card_t *card) {
  static const font_t *const fonts[] = {&font_title, &font_strong, &font_body};
  const char *title = card->session->title;
  rect_t area = card->room;
  int gap = card->gap + 1, most_lines = layout_is_narrow(card->view) ? 3 : 2;
  int spare = area.height - gap - font_small.cap_height - card->gap - kept_for_message(card);
  const font_t *font = is_ample(card->view) ? &font_strong : &font_body;
  for (size_t i = 0; i < sizeof fonts / sizeof fonts[0]; i++) {
    int lines = lines_within(fonts[i], spare, fonts[i] == &font_title ? 1 : most_lines);
    if (fonts[i]->cap_height > spare || paragraph_lines(fonts[i], title, area.width, lines + 1) > lines) continue;
    font = fonts[i];
    break;
  }
  area.height = height_of(font, title, area.width, lines_within(font, spare, most_lines));
  canvas_paragraph(canvas, (pen_t){font, card->ink}, title, area, ALIGN_LEFT);
  take_height(card, area.height + gap);
}

// The project and the branch, then the agent and the work machine: on one line to three, as room and need decide.
static void draw_names_under_title(canvas_t *canvas, card_t *card) {
  const session_t *session = card->session;
  pen_t pen = {&font_small, card->soft_ink};
  int x = card->room.x, room = card->room.width;
  int lines = (card->room.height - kept_for_message(card) - card->gap + NAMES_GAP) / (pen.font->cap_height + NAMES_GAP);
  if (lines > 2 && session->branch[0] && place_width(pen.font, session) > room) {
    canvas_text(canvas, pen, session->project, x, take_line(card, pen.font, NAMES_GAP), room);
    canvas_text(canvas, pen, session->branch, x, take_line(card, pen.font, NAMES_GAP), room);
  } else {
    draw_place(canvas, pen, session, lines < 2, x, take_line(card, pen.font, NAMES_GAP), room);
  }
  if (lines > 1) draw_agent_and_machine(canvas, pen, " on ", session, x, take_line(card, pen.font, NAMES_GAP), room);
  take_height(card, card->gap - NAMES_GAP);
}

static void draw_reset(canvas_t *canvas, card_t *card) {
  static const font_t *const fonts[] = {&font_strong, &font_body, &font_small, NULL};
  const view_t *view = card->view;
  label_t reset = {"Limit has reset"};
  if (card->session->limit_resets > view->now)
    snprintf(reset.text, sizeof reset.text, "Resets %.12s",
             label_future(card->session->limit_resets, view->now, view->utc_offset).text);
  pen_t pen = {largest_fitting(fonts + !is_ample(view), reset.text, card->room.width), card->ink};
  canvas_text(canvas, pen, reset.text, card->room.x, take_line(card, pen.font, RESET_GAP), card->room.width);
}

// Uses the larger of two fonts if the whole message fits in it, and otherwise the smaller.
static void draw_message(canvas_t *canvas, card_t *card) {
  bool ample = is_ample(card->view) && !card->session->limit_resets;
  const font_t *font = ample ? &font_strong : &font_body;
  const char *message = card->session->message;
  const rect_t *room = &card->room;
  if (height_of(font, message, room->width, 16) > room->height) font = ample ? &font_body : &font_small;
  int height = height_of(font, message, room->width, 16), spare = room->height - height;
  // If there is room to spare, move the message down a little, away from the line above, but not into the hint's room.
  if (layout_is_roomy(card->view) && spare >= FOOTER_HEIGHT) spare -= FOOTER_HEIGHT;
  take_height(card, min_int(max_int(spare, 0) / 2, 9));
  canvas_paragraph(canvas, (pen_t){font, card->ink}, message, *room, ALIGN_LEFT);
  take_height(card, height);
}

void draw_card(canvas_t *canvas, const view_t *view) {
  bool roomy = layout_is_roomy(view), failed = view->sessions[0]->status == STATUS_FAILED;
  // On a small panel, the card also covers the header and the margins.
  rect_t area = roomy ? layout_body(view) : (rect_t){0, 0, view->width, layout_warning(view).y};
  if (!canvas_touches(canvas, area)) return;
  int pad = roomy ? 14 : 8 + view->board->corner_inset;
  card_t card = {
      .view = view,
      .session = view->sessions[0],
      // Dark on light and light on dark, so that the two cards differ for those who cannot tell amber from red.
      .ground = colour_mix(status_colour(view->sessions[0]->status), COLOUR_GROUND, failed ? 9 : 0),
      .ink = failed ? 0xffffff : 0x140c00,
      .room = {area.x + pad, area.y + pad, area.width - 2 * pad, area.height - 2 * pad},
      .gap = view->height > 150 && view->width > 150 ? 11 : 7,
  };
  card.soft_ink = colour_mix(card.ink, card.ground, failed ? 10 : 20);
  canvas_fill(canvas, area, roomy ? 14 : 0, card.ground);

  bool counts_more = has_footer(view) && view->more > 0;
  if (counts_more) draw_footer(canvas, &card);
  draw_heading(canvas, &card);
  if (card.session->title[0]) {
    draw_title(canvas, &card);
    draw_names_under_title(canvas, &card);
  } else {
    draw_project(canvas, &card);
    draw_agent_line(canvas, &card);
  }
  if (card.session->limit_resets) draw_reset(canvas, &card);
  draw_message(canvas, &card);
  // By itself, the hint is worth less than another line of the message.
  if (!counts_more && card.room.height >= FOOTER_HEIGHT) draw_hint(canvas, &card, card.room.width);
}
