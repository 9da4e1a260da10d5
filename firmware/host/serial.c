#include "serial.h"

#include "app.h"
#include "fail.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

static const char *port_path;
static int port = -1;

static bool plug_in(void) {
  struct termios mode;
  port = open(port_path, O_RDWR | O_NOCTTY | O_NONBLOCK);
  if (port < 0 || tcgetattr(port, &mode) != 0) return false;
  cfmakeraw(&mode);
  mode.c_cflag |= CLOCAL | CREAD;
  return cfsetspeed(&mode, B115200) == 0 && tcsetattr(port, TCSANOW, &mode) == 0;
}

void serial_open(const char *path) {
  port_path = path;
  if (!plug_in())
    sim_fail(
        "cannot use %s as a serial port: %s. `socat pty,raw,echo=0,link=board pty,raw,echo=0,link=pc` makes a pair.",
        path, strerror(errno));
}

void serial_poll(void) {
  if (!port_path) return;
  // A port that has hung up is a cable that was pulled. Open the path again, so that it can be plugged back in.
  if (!isatty(port)) {
    if (port >= 0) close(port);
    if (!plug_in()) return;
  }
  uint8_t bytes[1024];
  ssize_t length = read(port, bytes, sizeof bytes);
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
