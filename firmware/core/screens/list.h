// The list of the sessions that have no card.
#pragma once

#include "screens/view.h"

void draw_rows(canvas_t *canvas, const view_t *view);
