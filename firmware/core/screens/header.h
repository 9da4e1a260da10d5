// The line at the top: the counts, a mute of all alerts, the time and the page.
#pragma once

#include "screens/view.h"

void draw_header(canvas_t *canvas, const view_t *view);
