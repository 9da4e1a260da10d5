#include "device.h"

#include <esp_mac.h>
#include <esp_system.h>
#include <esp_task_wdt.h>
#include <esp_timer.h>
#include <freertos/FreeRTOS.h>
#include <freertos/task.h>

#define TICK_MS 10

static uint32_t milliseconds_since_boot(void) {
  return (uint32_t)(esp_timer_get_time() / 1000);
}

void platform_sleep(uint32_t milliseconds) {
  // Add a tick: the current one may be nearly over, which would make the sleep too short.
  vTaskDelay(pdMS_TO_TICKS(milliseconds) + 1);
}

static uint32_t device_id(void) {
  uint8_t mac[6];
  ESP_ERROR_CHECK(esp_read_mac(mac, ESP_MAC_WIFI_STA));
  return (uint32_t)mac[2] << 24 | (uint32_t)mac[3] << 16 | (uint32_t)mac[4] << 8 | mac[5];
}

static void explain_restart(void) {
  switch (esp_reset_reason()) {
  case ESP_RST_BROWNOUT: log_line("Restarted because the power sagged. Try another cable or supply."); break;
  case ESP_RST_PANIC: log_line("Restarted after a crash."); break;
  case ESP_RST_INT_WDT:
  case ESP_RST_TASK_WDT: log_line("Restarted by the watchdog."); break;
  default: break;
  }
}

void app_main(void) {
  serial_start();
  explain_restart();
  const board_t *board = board_named(BOARD_NAME);
  if (!board) esp_system_abort("firmware/core/base/board.c has no row named \"" BOARD_NAME "\".");
  pwm_lights_start(board);
  storage_start();
  inputs_start(board);
  spi_panel_start(board);
  wifi_start();
  mqtt_start();

  ESP_ERROR_CHECK(esp_task_wdt_add(NULL));
  app_start(board, device_id(), milliseconds_since_boot());
  for (;;) {
    app_tick(milliseconds_since_boot(), inputs_pressed(board));
    serial_poll();
    wifi_poll();
    mqtt_poll(TICK_MS);
    ESP_ERROR_CHECK(esp_task_wdt_reset());
    // Let the idle task run. The watchdog watches it too, and a long burst of MQTT messages would starve it.
    vTaskDelay(1);
  }
}
