// The calm list, and the header above it.
#pragma once

#include "screens/view.h"

void draw_header(canvas_t *canvas, const view_t *view);
void draw_rows(canvas_t *canvas, const view_t *view);
