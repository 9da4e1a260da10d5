// Draws a view: the screen that it names, and over that the warning that alerts are not being delivered.
#pragma once

#include "screens/view.h"

void screen_draw(canvas_t *canvas, const view_t *view);
