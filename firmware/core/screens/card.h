// The card: a session that needs the person, or has failed. It is meant to be read from across a room.
#pragma once

#include "screens/view.h"

void draw_card(canvas_t *canvas, const view_t *view);
