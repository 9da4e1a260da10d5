// The card: a session that needs the person, or has failed. It is meant to be read from across a room.
#include "screens.h"

#include <stdio.h>

#define PILL_HEIGHT 24

typedef struct {
  const view_t *view;
  const session_t *session;
  colour_t ground, ink, soft_ink;
  rect_t room; // what is left to draw in; each part takes its share
  int gap;
} card_t;

static int take_line(card_t *card, const font_t *font, int gap_below) {
  int baseline = card->room.y + font->cap_height;
  card->room.y += font->cap_height + gap_below;
  card->room.height -= font->cap_height + gap_below;
  return baseline;
}

static label_t more_label(const view_t *view) {
  label_t label = {""};
  if (view->more > 0) snprintf(label.text, sizeof label.text, "+%d more", view->more);
  return label;
}

// Returns the width that it took, with a gap.
static int draw_more(canvas_t *canvas, const card_t *card, const font_t *font, int right, int middle) {
  label_t more = more_label(card->view);
  if (!more.text[0]) return 0;
  int height = font->cap_height + 11, width = text_width(font, more.text) + height - 6;
  canvas_fill(canvas, (rect_t){right - width, middle - height / 2, width, height}, height / 2, card->ink);
  canvas_centred(canvas, (pen_t){font, card->ground}, more.text, right - width, baseline_at(font, middle - 1), width);
  return width + 6;
}

static void draw_heading(canvas_t *canvas, card_t *card) {
  bool narrow = layout_is_narrow(card->view), large = !narrow && card->view->height > 150;
  pen_t pen = {large ? &font_strong : &font_body, card->ink}, icon = {large ? &icons_medium : &icons_small, card->ink};
  int x = card->room.x, right = x + card->room.width, baseline = take_line(card, pen.font, card->gap + 2);
  canvas_icon(canvas, icon, status_icon(card->session->status), x, baseline - (pen.font->cap_height + 1) / 2);
  x += icon.font->cap_height + (large ? 8 : 5);
  canvas_text(canvas, pen, card->session->status == STATUS_FAILED ? "Failed" : "Needs you", x, baseline, right - x);

  label_t elapsed = label_elapsed(card->view->now - card->session->urgency.since);
  if (narrow) {
    pen.font = &font_strong;
    right = card->room.x + figures_width(pen.font, elapsed.text);
    baseline = take_line(card, pen.font, 2 * card->gap);
  }
  canvas_figures(canvas, pen, elapsed.text, right, baseline);
}

static void draw_name(canvas_t *canvas, card_t *card) {
  static const font_t *const wide[] = {&font_hero, &font_title, NULL};
  static const font_t *const narrow[] = {&font_hero, &font_title, &font_strong, NULL};
  const font_t *const *fonts = card->view->width < 300 ? narrow : wide;
  // On the smallest panel, the largest type would leave no line for what is asked.
  if (card->room.height < 84) fonts++;
  const font_t *font = largest_fitting(fonts, card->session->project, card->room.width);
  int baseline = take_line(card, font, font->cap_height / 4 + card->gap / 2 + 1);
  draw_project(canvas, (pen_t){font, card->ink}, (pen_t){&font_body, card->soft_ink}, card->session, card->room.x,
               baseline, card->room.width);
}

static void draw_source(canvas_t *canvas, card_t *card) {
  pen_t pen = {card->view->width >= 300 ? &font_body : &font_small, card->soft_ink};
  int x = card->room.x, room = card->room.width;
  if (layout_is_narrow(card->view)) {
    canvas_text(canvas, pen, card->session->agent, x, take_line(card, pen.font, 7), room);
    int baseline = take_line(card, pen.font, 2 * card->gap), used = canvas_text(canvas, pen, "on ", x, baseline, room);
    canvas_text(canvas, pen, card->session->machine, x + used, baseline, room - used);
    return;
  }
  draw_origin(canvas, pen, " on ", card->session, x, take_line(card, pen.font, card->gap + 1), room);
}

static void draw_footer(canvas_t *canvas, card_t *card) {
  rect_t *room = &card->room;
  int middle = room->y + room->height - PILL_HEIGHT / 2 + 4;
  int used = draw_more(canvas, card, &font_body, room->x + room->width + 4, middle);
  if (layout_is_roomy(card->view)) {
    const char *hint = card->view->board->touch.pressed == NO_PIN ? "Press to acknowledge" : "Tap to acknowledge";
    if (text_width(&font_small, hint) <= room->width - used)
      canvas_text(canvas, (pen_t){&font_small, card->soft_ink}, hint, room->x, baseline_at(&font_small, middle),
                  room->width);
  }
  room->height -= PILL_HEIGHT + 2;
}

// The largest type that shows all of it; failing that, the smallest.
static void draw_message(canvas_t *canvas, const card_t *card) {
  static const font_t *const fonts[] = {&font_strong, &font_body, &font_small};
  int last = card->view->width >= 300 || layout_is_roomy(card->view) ? 1 : 2, i = last - 1;
  const char *message = card->session->message;
  if (paragraph_height(fonts[i], paragraph_lines(fonts[i], message, card->room.width, 16)) > card->room.height) i++;
  canvas_paragraph(canvas, (pen_t){fonts[i], card->ink}, message, card->room, ALIGN_LEFT);
}

void draw_card(canvas_t *canvas, const view_t *view) {
  bool roomy = layout_is_roomy(view), failed = view->sessions[0]->status == STATUS_FAILED;
  // A small panel gives the card everything.
  rect_t area = roomy ? layout_body(view) : (rect_t){0, 0, view->width, layout_warning(view).y};
  if (!canvas_touches(canvas, area)) return;
  int pad = roomy ? 14 : 8 + view->board->corner_inset;
  card_t card = {
      .view = view,
      .session = view->sessions[0],
      // Dark on light and light on dark, so that the two cards differ for those who cannot tell amber from red.
      .ground = colour_mix(status_colour(view->sessions[0]->status), COLOUR_GROUND, failed ? 14 : 0),
      .ink = failed ? 0xffffff : 0x140c00,
      .room = {area.x + pad, area.y + pad, area.width - 2 * pad, area.height - 2 * pad},
      .gap = view->height > 150 ? 11 : 7,
  };
  card.soft_ink = colour_mix(card.ink, card.ground, failed ? 10 : 20);
  canvas_fill(canvas, area, roomy ? 14 : 0, card.ground);

  if (view->height >= 200) {
    if (roomy || view->more > 0) draw_footer(canvas, &card);
  } else {
    int right = card.room.x + card.room.width, top = card.room.y;
    int elapsed = figures_width(view->height > 150 ? &font_strong : &font_body, "00m");
    label_t time = label_elapsed(view->now - card.session->urgency.since);
    elapsed = max_int(elapsed, figures_width(view->height > 150 ? &font_strong : &font_body, time.text));
    draw_more(canvas, &card, &font_small, right - elapsed - 8, top + (view->height > 150 ? 8 : 7));
  }
  draw_heading(canvas, &card);
  draw_name(canvas, &card);
  draw_source(canvas, &card);
  draw_message(canvas, &card);
}
