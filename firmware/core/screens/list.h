// The list of the sessions that have no card, and the header with the counts and the time.
#pragma once

#include "screens/view.h"

void draw_header(canvas_t *canvas, const view_t *view);
void draw_rows(canvas_t *canvas, const view_t *view);
