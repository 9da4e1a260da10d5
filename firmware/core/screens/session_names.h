// A session's project, branch, agent and work machine, drawn the same way on the card and in the list.
#pragma once

#include "draw/canvas.h"
#include "model/sessions.h"

#define BRANCH_GAP 7

// The least room in which a branch is worth showing after its project; with less, draw_branch leaves it out.
int branch_reserve(const font_t *font, const session_t *session);
void draw_branch(canvas_t *canvas, pen_t pen, const session_t *session, int x, int baseline, int room);
// Draws the agent, `joint` and the work machine. When the two names do not both fit, each can have half of the room.
void draw_agent_and_machine(canvas_t *canvas, pen_t pen, const char *joint, const session_t *session, int x,
                            int baseline, int room);

// The line under a title: the project and the branch. With `and_who`, then the work machine and the agent, each if it
// fits whole.
void draw_place(canvas_t *canvas, pen_t pen, const session_t *session, bool and_who, int x, int baseline, int room);
// The width that draw_place needs for the project and the branch.
int place_width(const font_t *font, const session_t *session);
