// The USB serial port: Improv frames both ways, and the log between them.
#include "device.h"

#include <esp_log.h>
#include <freertos/FreeRTOS.h>
#include <stdio.h>

#define BUFFER_BYTES 2048

#if CONFIG_ESP_CONSOLE_USB_SERIAL_JTAG
#include <driver/usb_serial_jtag.h>

static void open_port(void) {
  usb_serial_jtag_driver_config_t config = {.tx_buffer_size = BUFFER_BYTES, .rx_buffer_size = BUFFER_BYTES};
  ESP_ERROR_CHECK(usb_serial_jtag_driver_install(&config));
}

static int read_port(uint8_t *bytes, size_t capacity) {
  return usb_serial_jtag_read_bytes(bytes, capacity, 0);
}

// With nobody reading, the buffer fills and output is dropped.
void platform_serial_write(const uint8_t *bytes, size_t length) {
  usb_serial_jtag_write_bytes(bytes, length, usb_serial_jtag_is_connected() ? pdMS_TO_TICKS(10) : 0);
}

#else
#include <driver/uart.h>

static void open_port(void) {
  const uart_config_t config = {
      .baud_rate = 115200,
      .data_bits = UART_DATA_8_BITS,
      .parity = UART_PARITY_DISABLE,
      .stop_bits = UART_STOP_BITS_1,
      .flow_ctrl = UART_HW_FLOWCTRL_DISABLE,
      .source_clk = UART_SCLK_DEFAULT,
  };
  ESP_ERROR_CHECK(uart_driver_install(UART_NUM_0, BUFFER_BYTES, BUFFER_BYTES, 0, NULL, 0));
  ESP_ERROR_CHECK(uart_param_config(UART_NUM_0, &config));
}

static int read_port(uint8_t *bytes, size_t capacity) {
  return uart_read_bytes(UART_NUM_0, bytes, capacity, 0);
}

void platform_serial_write(const uint8_t *bytes, size_t length) {
  uart_write_bytes(UART_NUM_0, bytes, length);
}
#endif

// Sends ESP-IDF's own log through the driver. By default any task writes it directly, which could be inside a frame.
static int print_whole(const char *format, va_list arguments) {
  char text[256];
  int length = vsnprintf(text, sizeof text, format, arguments);
  if (length >= (int)sizeof text) {
    length = sizeof text;
    text[length - 1] = '\n';
  }
  if (length > 0) platform_serial_write((const uint8_t *)text, (size_t)length);
  return length;
}

void platform_log(const char *line) {
  char text[256];
  platform_serial_write((const uint8_t *)text, (size_t)snprintf(text, sizeof text, "%.250s\r\n", line));
}

void serial_start(void) {
  open_port();
  esp_log_set_vprintf(print_whole);
}

void serial_poll(void) {
  // Room for the longest frame. A computer that feeds the display waits for each answer, so a frame that took two polls
  // would halve its speed.
  uint8_t bytes[512];
  int length = read_port(bytes, sizeof bytes);
  if (length > 0) app_serial_received(bytes, (size_t)length);
}
