#include "screens/card.h"

#include "screens/layout.h"
#include "screens/session_names.h"
#include "screens/style.h"
#include <stdio.h>

#define PILL_HEIGHT 24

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

static int take_line(card_t *card, const font_t *font, int gap_below) {
  int baseline = card->room.y + font->cap_height;
  card->room.y += font->cap_height + gap_below;
  card->room.height -= font->cap_height + gap_below;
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
  } else {
    bool shares_line = !has_footer(view) && view->more > 0;
    label_t time = (shares_line || (large && view->width < 300) ? label_brief : label_elapsed)(waited);
    right -= max_int(canvas_right(canvas, pen, time.text, right, baseline), text_width(pen.font, "00m")) + 5;
    if (shares_line) right -= draw_more_pill(canvas, card, &font_small, right, middle);
  }
  canvas_text(canvas, pen, card->session->status == STATUS_FAILED ? "Failed" : "Needs you", x, baseline, right - x);
}

static void draw_name(canvas_t *canvas, card_t *card) {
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

static void draw_footer(canvas_t *canvas, card_t *card) {
  rect_t *room = &card->room;
  int middle = room->y + room->height - PILL_HEIGHT / 2 + 4;
  int used = draw_more_pill(canvas, card, &font_body, room->x + room->width + 4, middle);
  if (layout_is_roomy(card->view)) {
    const char *hint = card->view->board->touch.pressed == NO_PIN ? "Press to acknowledge" : "Tap to acknowledge";
    if (text_width(&font_small, hint) <= room->width - used)
      canvas_text(canvas, (pen_t){&font_small, card->soft_ink}, hint, room->x, baseline_at(&font_small, middle),
                  room->width);
  }
  room->height -= PILL_HEIGHT + 2;
}

static int height_of(const font_t *font, const char *text, int width) {
  return paragraph_height(font, paragraph_lines(font, text, width, 16));
}

// Uses the larger of two fonts if the whole message fits in it, and otherwise the smaller.
static void draw_message(canvas_t *canvas, const card_t *card) {
  bool ample = card->view->width >= 300 || layout_is_roomy(card->view);
  const font_t *font = ample ? &font_strong : &font_body;
  const char *message = card->session->message;
  rect_t room = card->room;
  if (height_of(font, message, room.width) > room.height) font = ample ? &font_body : &font_small;
  // If there is room to spare, move the message down a little, away from the line above.
  int drop = min_int(max_int(room.height - height_of(font, message, room.width), 0) / 2, 9);
  room.y += drop;
  room.height -= drop;
  canvas_paragraph(canvas, (pen_t){font, card->ink}, message, room, ALIGN_LEFT);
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

  if (has_footer(view) && (roomy || view->more > 0)) draw_footer(canvas, &card);
  draw_heading(canvas, &card);
  draw_name(canvas, &card);
  draw_agent_line(canvas, &card);
  draw_message(canvas, &card);
}
