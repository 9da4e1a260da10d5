// The display, as a platform drives it. Call all of this from one thread; platform.h is the other direction.
#pragma once

#include "screens/view.h"

// `milliseconds` is any counter of them, and may wrap.
void app_start(const board_t *board, uint32_t device_id, uint32_t milliseconds);
// About every 10 ms. `pressed` is the raw state of all buttons and the touch screen together.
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
