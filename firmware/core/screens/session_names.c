#include "screens/session_names.h"

#define SHORTEST_BRANCH 44

int branch_reserve(const font_t *font, const session_t *session) {
  return session->branch[0] ? BRANCH_GAP + min_int(SHORTEST_BRANCH, text_width(font, session->branch)) : 0;
}

void draw_branch(canvas_t *canvas, pen_t pen, const session_t *session, int x, int baseline, int room) {
  if (room >= branch_reserve(pen.font, session))
    canvas_text(canvas, pen, session->branch, x + BRANCH_GAP, baseline, room - BRANCH_GAP);
}

void draw_agent_and_machine(canvas_t *canvas, pen_t pen, const char *joint, const session_t *session, int x,
                            int baseline, int room) {
  int shared = room - text_width(pen.font, joint);
  int for_agent = max_int(shared - text_width(pen.font, session->machine), shared / 2);
  int used = canvas_text(canvas, pen, session->agent, x, baseline, for_agent);
  used += canvas_text(canvas, pen, joint, x + used, baseline, room - used);
  canvas_text(canvas, pen, session->machine, x + used, baseline, room - used);
}
