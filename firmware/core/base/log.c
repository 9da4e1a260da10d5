#include "base/log.h"

#include "base/platform.h"
#include <stdarg.h>
#include <stdio.h>

void log_line(const char *format, ...) {
  char line[200];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  // A network's name may hold anything, and a line break in it could pass for the start of a serial frame.
  for (char *c = line; *c; c++)
    if ((unsigned char)*c < ' ') *c = ' ';
  platform_log(line);
}
