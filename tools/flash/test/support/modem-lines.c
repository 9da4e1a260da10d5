// A pseudo-terminal has no DTR or RTS. Preloaded into the program under test, this lends it some, and tells the
// other end of each change in the data itself, so that changes and bytes stay in order.
#define _GNU_SOURCE
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int lines;

int ioctl(int fd, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  int *bits = va_arg(arguments, int *);
  va_end(arguments);

  switch (request) {
  case TIOCMGET: *bits = lines; return 0;
  case TIOCMSET: lines = *bits; break;
  case TIOCMBIS: lines |= *bits; break;
  case TIOCMBIC: lines &= ~*bits; break;
  default: return (int)syscall(SYS_ioctl, fd, request, bits);
  }
  dprintf(fd, "<modem lines %d%d>", !!(lines & TIOCM_DTR), !!(lines & TIOCM_RTS));
  return 0;
}
