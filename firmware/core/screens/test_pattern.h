// The test pattern. Each patch names the colour that it should be. A wrong offset cuts off the white frame, and a wrong
// rotation turns the words.
#pragma once

#include "screens/view.h"

void draw_test_pattern(canvas_t *canvas, const view_t *view);
