// The test pattern. Each patch names the colour that it should be, the frame shows a wrong offset, and the words show
// a wrong rotation.
#pragma once

#include "screens/view.h"

void draw_test_pattern(canvas_t *canvas, const view_t *view);
