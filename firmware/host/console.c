#include "console.h"

#include "app.h"
#include "hardware.h"
#include "model/button.h"
#include "monotonic.h"
#include <cJSON.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char line[PATH_MAX + 16];
static size_t length;
static bool command_pending, input_ended;

// Measure a press in ticks that the core has run. By the clock alone, on a busy PC the core could see so little of the
// press that it took it for a bounce.
static int ticks_down, ticks_up;
static uint32_t tick_counted_at;

static void add_sessions(cJSON *list, const view_t *view) {
  static const char *const statuses[] = STATUS_NAMES;
  for (int i = 0; i < view->session_count; i++) {
    const session_t *session = view->sessions[i];
    cJSON *item = cJSON_CreateObject();
    cJSON_AddItemToArray(list, item);
    cJSON_AddStringToObject(item, "key", session->key);
    cJSON_AddStringToObject(item, "status", statuses[session->status]);
    cJSON_AddStringToObject(item, "title", session->title);
    cJSON_AddStringToObject(item, "project", session->project);
    cJSON_AddStringToObject(item, "message", session->message);
  }
}

static void print_status(const view_t *view) {
  cJSON_InitHooks(NULL); // the core puts its own allocator back for each parse
  cJSON *status = cJSON_CreateObject();
  cJSON_AddStringToObject(status, "screen", screen_name(view->screen));
  add_sessions(cJSON_AddArrayToObject(status, "sessions"), view);
  cJSON_AddNumberToObject(status, "more", view->more);
  cJSON_AddNumberToObject(status, "page", view->page + 1);
  cJSON_AddNumberToObject(status, "pages", view->pages);
  cJSON_AddNumberToObject(status, "skipped", view->skipped);
  cJSON_AddBoolToObject(status, "connected", link_is_connected(view->link));
  cJSON_AddBoolToObject(status, "overUsb", view->link->usb == USB_FEEDING);
  cJSON_AddBoolToObject(status, "deliveryFailing", view->delivery_failing);
  cJSON_AddNumberToObject(status, "backlight", hardware.backlight);
  char *text = cJSON_PrintUnformatted(status);
  puts(text);
  cJSON_free(text);
  cJSON_Delete(status);
}

// Do not read the terminal while running as a background job: the system would stop the process for it.
static bool may_read(void) {
  if (input_ended || (isatty(STDIN_FILENO) && tcgetpgrp(STDIN_FILENO) != getpgrp())) return false;
  return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) == 1;
}

static bool read_line(void) {
  while (may_read()) {
    char c;
    input_ended = read(STDIN_FILENO, &c, 1) != 1;
    if (!input_ended && c != '\n' && c != '\r') {
      if (length + 1 < sizeof line) line[length++] = c;
    } else if (length > 0) {
      line[length] = '\0';
      length = 0;
      return true;
    }
  }
  return false;
}

bool console_poll(bool *pressed) {
  if (!command_pending && read_line()) {
    if (strcmp(line, "quit") == 0) return false;
    command_pending = true;
    ticks_down = strcmp(line, "press") == 0 ? 2 : strcmp(line, "hold") == 0 ? LONG_PRESS_MS / DEBOUNCE_MS + 2 : 0;
    ticks_up = ticks_down ? 2 : 0;
    tick_counted_at = sim_milliseconds();
  }
  *pressed = ticks_down > 0;
  if (ticks_up > 0) {
    if (sim_milliseconds() - tick_counted_at < DEBOUNCE_MS) return true;
    tick_counted_at = sim_milliseconds();
    *(ticks_down > 0 ? &ticks_down : &ticks_up) -= 1;
    return true;
  }
  const view_t *view = app_view();
  if (!command_pending || !view) return true;
  command_pending = false;
  if (strncmp(line, "screenshot ", strlen("screenshot ")) == 0)
    hardware_screenshot(line + strlen("screenshot "));
  else if (strcmp(line, "status") != 0 && strcmp(line, "press") != 0 && strcmp(line, "hold") != 0)
    fputs("The commands are press, hold, status, screenshot FILE and quit.\n", stderr);
  print_status(view);
  return true;
}
