// The parts of the simulator. Between them they provide platform.h.
#pragma once

#include "app.h"
#include "virtual_panel.h"

// Prints the message and exits with 1.
_Noreturn __attribute__((format(printf, 1, 2))) void sim_fail(const char *format, ...);
uint32_t sim_milliseconds(void);

typedef struct {
  const board_t *board;
  const char *mqtt, *serial, *settings, *screenshot;
  int rotation;
  bool headless;
} options_t;

options_t options_parse(int argc, char **argv);
broker_t options_broker(const char *url);

// The panel, the backlight and the LED.
typedef struct {
  virtual_panel_t panel;
  uint8_t backlight;
  uint32_t led;
} hardware_t;

extern hardware_t hardware;
void hardware_screenshot(const char *path);

// False when there is no desktop to open it on.
bool window_open(const board_t *board);
// Shows the panel. False once the person has closed the window.
bool window_update(bool *pressed);

// `specification` is NAME=PASSWORD. The first call replaces the built-in networks.
void wifi_add_network(const char *specification);
wifi_t wifi_first_network(void);
void wifi_poll(void);

int mqtt_socket(void);
void mqtt_poll(void);

void serial_open(const char *path);
void serial_poll(void);

// With no path, settings last until the simulator exits.
void storage_open(const char *path);

// Commands on standard input, for scripts and tests. False after `quit`.
bool console_poll(bool *pressed);
