// What the core needs from the hardware. firmware/esp32, the simulator and the tests each implement these functions.
// The core calls these from one thread, and none of them may call back into it: outcomes arrive later, through app.h.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Returns once the command, and any pixels before it, have been sent.
void platform_panel_command(uint8_t command, const uint8_t *data, size_t length);
// May return while DMA still reads `data`, which the core leaves alone until the next command has returned.
void platform_panel_pixels(uint8_t command, const uint8_t *data, size_t length);
void platform_sleep(uint32_t milliseconds);
void platform_backlight(uint8_t percent);
void platform_led(uint32_t rgb);

// Each join ends in app_wifi_joined or app_wifi_lost, unless the core calls platform_wifi_leave first.
void platform_wifi_join(const char *ssid, const char *password);
void platform_wifi_leave(void);
// Leads to app_wifi_found for each network, then app_wifi_scanned.
void platform_wifi_scan(void);

typedef struct {
  uint16_t length;
  uint8_t der[2048];
} certificate_t;

typedef struct {
  char host[128];
  uint16_t port;
  bool tls;
  char user[97];
  char token[129];
  certificate_t authority; // when there is none, the public authorities are trusted
} broker_t;

#define MQTT_KEEPALIVE_SECONDS 30

// One attempt, with a clean session. It ends in app_mqtt_connected or app_mqtt_closed, unless the core closes first.
void platform_mqtt_open(const broker_t *broker, const char *client_id);
void platform_mqtt_close(void);
// Subscribes to all the filters in one packet, at QoS 0. They are constants, so their pointers may be kept.
void platform_mqtt_subscribe(const char *const *filters, size_t count);
// Publishes at QoS 1. The topic is a constant, so its pointer may be kept.
void platform_mqtt_publish(const char *topic, const char *payload);

// Must write the bytes in one piece, so that no log line lands inside a frame of the serial protocol.
void platform_serial_write(const uint8_t *bytes, size_t length);
void platform_log(const char *line);

// Returns the length read: 0 when nothing is stored.
size_t platform_settings_load(uint8_t *bytes, size_t capacity);
bool platform_settings_save(const uint8_t *bytes, size_t length);
