#include "screens/session_names.h"

#include <string.h>

#define SHORTEST_BRANCH 44
#define DOT " · "

int branch_reserve(const font_t *font, const session_t *session) {
  return session->branch[0] ? BRANCH_GAP + min_int(SHORTEST_BRANCH, text_width(font, session->branch)) : 0;
}

void draw_branch(canvas_t *canvas, pen_t pen, const session_t *session, int x, int baseline, int room) {
  if (room >= branch_reserve(pen.font, session))
    canvas_text(canvas, pen, session->branch, x + BRANCH_GAP, baseline, room - BRANCH_GAP);
}

// When the two do not both fit, each can have half of the room. Returns the width that it took.
static int draw_pair(canvas_t *canvas, pen_t pen, const char *first, const char *joint, const char *second, int x,
                     int baseline, int room) {
  if (!second[0]) return canvas_text(canvas, pen, first, x, baseline, room);
  int shared = room - text_width(pen.font, joint);
  int used = canvas_text(canvas, pen, first, x, baseline, max_int(shared - text_width(pen.font, second), shared / 2));
  used += canvas_text(canvas, pen, joint, x + used, baseline, room - used);
  return used + canvas_text(canvas, pen, second, x + used, baseline, room - used);
}

void draw_agent_and_machine(canvas_t *canvas, pen_t pen, const char *joint, const session_t *session, int x,
                            int baseline, int room) {
  draw_pair(canvas, pen, session->agent, joint, session->machine, x, baseline, room);
}

int place_width(const font_t *font, const session_t *session) {
  int branch = session->branch[0] ? text_width(font, DOT) + text_width(font, session->branch) : 0;
  return text_width(font, session->project) + branch;
}

void draw_place(canvas_t *canvas, pen_t pen, const session_t *session, bool and_who, int x, int baseline, int room) {
  int used = draw_pair(canvas, pen, session->project, DOT, session->branch, x, baseline, room);
  const char *const who[] = {session->machine, session->agent};
  for (size_t i = 0; and_who && i < sizeof who / sizeof who[0]; i++) {
    // A session with no project has its agent's name in that place already.
    if (strcmp(who[i], session->project) == 0) continue;
    if (used + text_width(pen.font, DOT) + text_width(pen.font, who[i]) > room) return;
    used += draw_pair(canvas, pen, "", DOT, who[i], x + used, baseline, room - used);
  }
}
