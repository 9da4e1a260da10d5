// Drawing a view, and the few things that its screens share.
#pragma once

#include "screens/layout.h"

// Cheap panels show nothing useful between black and about 0x10, so the ground is black and the rows clear that.
#define COLOUR_GROUND 0x000000
#define COLOUR_ROW 0x182028
#define COLOUR_TEXT 0xf4f7fb
#define COLOUR_QUIET 0xa8b4c4
#define COLOUR_FAINT 0x687484

#define BRANCH_GAP 7

void screen_draw(canvas_t *canvas, const view_t *view);

void draw_header(canvas_t *canvas, const view_t *view);
void draw_rows(canvas_t *canvas, const view_t *view);
void draw_card(canvas_t *canvas, const view_t *view);
void draw_notice(canvas_t *canvas, const view_t *view);
void draw_silence(canvas_t *canvas, const view_t *view);
void draw_test_pattern(canvas_t *canvas, const view_t *view);

colour_t status_colour(status_t status);
icon_t status_icon(status_t status);
// The baseline that centres a line's capitals on `middle`.
int baseline_at(const font_t *font, int middle);
// The first of `fonts`, which ends in NULL, in which `text` fits; failing that, the last.
const font_t *largest_fitting(const font_t *const *fonts, const char *text, int room);
// The least room in which a branch is worth showing after its project; with less, draw_branch leaves it out.
int branch_reserve(const font_t *font, const session_t *session);
void draw_branch(canvas_t *canvas, pen_t pen, const session_t *session, int x, int baseline, int room);
// The agent and the machine. When they do not both fit, neither crowds the other out.
void draw_origin(canvas_t *canvas, pen_t pen, const char *joint, const session_t *session, int x, int baseline,
                 int room);
