// A desktop window that shows the panel. A click or the space bar is the button.
#pragma once

#include "base/board.h"

// False when there is no desktop to open it on.
bool window_open(const board_t *board);
// Shows the panel. False once the person has closed the window.
bool window_update(bool *pressed);
