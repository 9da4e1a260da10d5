// A pseudo-terminal has no DTR or RTS. Preloaded into the program under test, this lends it some, and tells the
// other end of each change in the data itself, so that changes and bytes stay in order.
#define _GNU_SOURCE
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int lines;

#ifdef NEVER_READS
// A pseudo-terminal always counts as drained. A USB port whose device takes no data never does.
int tcdrain(int fd) {
  (void)fd;
  for (;;) pause();
}
#endif

int ioctl(int fd, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  int *bits = va_arg(arguments, int *);
  va_end(arguments);

  switch (request) {
#ifdef NO_BREAK
  // As Linux's cdc-acm answers for a device that cannot send a break, such as the ESP32-C6's own USB port.
  case TIOCSBRK:
  case TIOCCBRK: errno = EOPNOTSUPP; return -1;
#endif
  case TIOCMGET: *bits = lines; return 0;
  case TIOCMSET: lines = *bits; break;
  case TIOCMBIS: lines |= *bits; break;
  case TIOCMBIC: lines &= ~*bits; break;
  default: return (int)syscall(SYS_ioctl, fd, request, bits);
  }
  dprintf(fd, "<modem lines %d%d>", !!(lines & TIOCM_DTR), !!(lines & TIOCM_RTS));
  return 0;
}
