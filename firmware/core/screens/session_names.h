// A session's branch, agent and work machine, drawn the same way on the card and in the list.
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
