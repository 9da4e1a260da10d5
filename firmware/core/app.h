// The core's entry points. A platform (the ESP32, the simulator or the tests) calls these, all from one thread.
// The core calls the platform through base/platform.h.
#pragma once

#include "screens/view.h"

// `milliseconds` is a running counter. It may start at any value, and may wrap.
void app_start(const board_t *board, uint32_t device_id, uint32_t milliseconds);
// Call about every 10 ms. `pressed` is true while any button or the touch screen is down, with no debouncing.
void app_tick(uint32_t milliseconds, bool pressed);

void app_serial_received(const uint8_t *bytes, size_t length);

void app_wifi_joined(void);
void app_wifi_lost(fault_t fault);
void app_wifi_found(const char *ssid, int signal, bool secured);
void app_wifi_scanned(void);

void app_mqtt_connected(void);
void app_mqtt_closed(fault_t fault);
void app_mqtt_received(const piece_t *piece);

// What was last drawn. NULL while a change waits to be drawn.
const view_t *app_view(void);
