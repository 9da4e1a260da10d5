// Ends the simulator on an error.
#pragma once

// Prints the message and exits with 1.
_Noreturn __attribute__((format(printf, 1, 2))) void sim_fail(const char *format, ...);
