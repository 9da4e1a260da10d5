// Carries the core's panel commands over SPI, and its pixels by DMA.
#include "device.h"

#include "screens/renderer.h"
#include <driver/gpio.h>
#include <driver/spi_master.h>
#include <esp_lcd_panel_io.h>

// Both data sheets ask for this between a reset and the next command that resets or wakes.
#define AFTER_RESET_MS 120

static esp_lcd_panel_io_handle_t panel;

static void pulse_reset(int pin) {
  ESP_ERROR_CHECK(gpio_config(&(gpio_config_t){.pin_bit_mask = 1ULL << pin, .mode = GPIO_MODE_OUTPUT}));
  ESP_ERROR_CHECK(gpio_set_level(pin, 0));
  platform_sleep(10);
  ESP_ERROR_CHECK(gpio_set_level(pin, 1));
  platform_sleep(AFTER_RESET_MS);
}

void spi_panel_start(const board_t *board) {
  const spi_bus_config_t bus = {
      .mosi_io_num = board->pins.mosi,
      .sclk_io_num = board->pins.clock,
      .miso_io_num = NO_PIN,
      .quadwp_io_num = NO_PIN,
      .quadhd_io_num = NO_PIN,
      .max_transfer_sz = sizeof((renderer_t *)0)->outgoing,
  };
  ESP_ERROR_CHECK(spi_bus_initialize(SPI2_HOST, &bus, SPI_DMA_CH_AUTO));
  const esp_lcd_panel_io_spi_config_t config = {
      .cs_gpio_num = board->pins.select,
      .dc_gpio_num = board->pins.data_command,
      .spi_mode = board->spi_mode,
      .pclk_hz = board->spi_mhz * 1000000u,
      .trans_queue_depth = 2,
      .lcd_cmd_bits = 8,
      .lcd_param_bits = 8,
  };
  ESP_ERROR_CHECK(esp_lcd_new_panel_io_spi(SPI2_HOST, &config, &panel));
  if (board->pins.reset != NO_PIN) pulse_reset(board->pins.reset);
}

// esp_lcd first waits for the pixels that are queued.
void platform_panel_command(uint8_t command, const uint8_t *data, size_t length) {
  ESP_ERROR_CHECK(esp_lcd_panel_io_tx_param(panel, command, data, length));
}

void platform_panel_pixels(uint8_t command, const uint8_t *data, size_t length) {
  ESP_ERROR_CHECK(esp_lcd_panel_io_tx_color(panel, command, data, length));
}
