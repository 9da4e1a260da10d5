// The parts of the firmware that touch ESP-IDF. Together they implement the core's base/platform.h.
// A part that cannot start aborts, which prints the cause on the serial port and restarts the display.
#pragma once

#include "app.h"
#include "base/log.h"
#include <esp_err.h>

void serial_start(void);
void storage_start(void);
void spi_panel_start(const board_t *board);
void pwm_lights_start(const board_t *board);
void inputs_start(const board_t *board);
void wifi_start(void);
void mqtt_start(void);

bool inputs_pressed(const board_t *board);

// These pass on to the core what has happened, so only the main task calls them.
void serial_poll(void);
void wifi_poll(void);
// Blocks for `milliseconds`, and passes on every MQTT event that arrives meanwhile.
void mqtt_poll(uint32_t milliseconds);
