#include "serial.h"

#include "app.h"
#include "fail.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

static int port = -1;

void serial_open(const char *path) {
  struct termios mode;
  port = open(path, O_RDWR | O_NOCTTY | O_NONBLOCK);
  if (port < 0 || tcgetattr(port, &mode) != 0)
    sim_fail(
        "cannot use %s as a serial port: %s. `socat pty,raw,echo=0,link=board pty,raw,echo=0,link=pc` makes a pair.",
        path, strerror(errno));
  cfmakeraw(&mode);
  mode.c_cflag |= CLOCAL | CREAD;
  if (cfsetspeed(&mode, B115200) != 0 || tcsetattr(port, TCSANOW, &mode) != 0)
    sim_fail("cannot set %s to 115200 baud: %s.", path, strerror(errno));
}

void serial_poll(void) {
  uint8_t bytes[1024];
  ssize_t length = port < 0 ? 0 : read(port, bytes, sizeof bytes);
  if (length > 0) app_serial_received(bytes, (size_t)length);
}

void platform_serial_write(const uint8_t *bytes, size_t length) {
  // As on a real display, output is lost when nobody reads it (EAGAIN) or the cable is out (EIO).
  if (port >= 0 && write(port, bytes, length) < 0 && errno != EAGAIN && errno != EIO)
    sim_fail("cannot write to the serial port: %s.", strerror(errno));
}

void platform_log(const char *line) {
  fprintf(stderr, "%s\n", line);
  platform_serial_write((const uint8_t *)line, strlen(line));
  platform_serial_write((const uint8_t *)"\r\n", 2);
}
