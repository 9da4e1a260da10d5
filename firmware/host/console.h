// Commands on standard input, for scripts and tests. Once a command has had its effect, it is answered by one line of
// JSON that says what is on screen.
#pragma once

#include <stdbool.h>

// False after `quit`.
bool console_poll(bool *pressed);
