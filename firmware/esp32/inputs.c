// The buttons, and the touch screen, which is read as one more button.
#include "device.h"

#include <driver/gpio.h>
#include <esp_rom_sys.h>

// XPT2046: measure once, then power down with the pen interrupt enabled.
#define TOUCH_COMMAND 0xd0u
#define TOUCH_CLOCKS 24

static void make_input(int pin) {
  if (pin == NO_PIN) return;
  // The ESP32's input-only pins have no pull-up of their own; the supported boards have a resistor for them.
  gpio_pullup_t pull_up = GPIO_IS_VALID_OUTPUT_GPIO(pin) ? GPIO_PULLUP_ENABLE : GPIO_PULLUP_DISABLE;
  const gpio_config_t config = {.pin_bit_mask = 1ULL << pin, .mode = GPIO_MODE_INPUT, .pull_up_en = pull_up};
  ESP_ERROR_CHECK(gpio_config(&config));
}

static void drive(int pin, bool high) {
  ESP_ERROR_CHECK(gpio_set_level(pin, high));
  esp_rom_delay_us(2);
}

// Turns the touch controller's pen interrupt on. It keeps its mode when the ESP32 resets, and earlier firmware may have
// left the interrupt off.
static void arm_touch(const board_t *board) {
  uint64_t pins = 1ULL << board->touch.mosi | 1ULL << board->touch.clock | 1ULL << board->touch.select;
  ESP_ERROR_CHECK(gpio_config(&(gpio_config_t){.pin_bit_mask = pins, .mode = GPIO_MODE_OUTPUT}));
  drive(board->touch.select, true);
  drive(board->touch.clock, false);
  drive(board->touch.select, false);
  for (int bit = 0; bit < TOUCH_CLOCKS; bit++) {
    drive(board->touch.mosi, (TOUCH_COMMAND << bit & 0x80) != 0);
    drive(board->touch.clock, true);
    drive(board->touch.clock, false);
  }
  drive(board->touch.select, true);
}

void inputs_start(const board_t *board) {
  for (int i = 0; i < BOARD_BUTTONS; i++) make_input(board->buttons[i]);
  make_input(board->touch.pressed);
  if (board->touch.pressed != NO_PIN) arm_touch(board);
}

static bool is_low(int pin) {
  return pin != NO_PIN && gpio_get_level(pin) == 0;
}

bool inputs_pressed(const board_t *board) {
  for (int i = 0; i < BOARD_BUTTONS; i++)
    if (is_low(board->buttons[i])) return true;
  return is_low(board->touch.pressed);
}
