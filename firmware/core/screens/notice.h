// Screens that say one thing: what the display is doing, or what is wrong and what to do about it.
#pragma once

#include "screens/view.h"

void draw_notice(canvas_t *canvas, const view_t *view);
void draw_silence(canvas_t *canvas, const view_t *view);
