#pragma once

// One line of the display's log. Never pass it a password or a token.
__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);
