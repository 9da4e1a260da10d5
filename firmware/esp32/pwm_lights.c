// The backlight and the RGB LED, by PWM.
#include "device.h"

#include <driver/ledc.h>

#define PWM_HZ 5000
#define RESOLUTION LEDC_TIMER_10_BIT
#define FULL (1u << RESOLUTION)
#define BACKLIGHT LEDC_CHANNEL_0
#define FIRST_OF_LED LEDC_CHANNEL_1

static bool has_led;

static void attach_dark(ledc_channel_t channel, int pin, bool lit_when_low) {
  const ledc_channel_config_t config = {
      .gpio_num = pin,
      .speed_mode = LEDC_LOW_SPEED_MODE,
      .channel = channel,
      .timer_sel = LEDC_TIMER_0,
      .duty = 0,
      .flags.output_invert = lit_when_low,
  };
  ESP_ERROR_CHECK(ledc_channel_config(&config));
}

static void set_duty(ledc_channel_t channel, uint32_t duty) {
  ESP_ERROR_CHECK(ledc_set_duty(LEDC_LOW_SPEED_MODE, channel, duty));
  ESP_ERROR_CHECK(ledc_update_duty(LEDC_LOW_SPEED_MODE, channel));
}

void pwm_lights_start(const board_t *board) {
  const ledc_timer_config_t timer = {
      .speed_mode = LEDC_LOW_SPEED_MODE,
      .duty_resolution = RESOLUTION,
      .timer_num = LEDC_TIMER_0,
      .freq_hz = PWM_HZ,
      .clk_cfg = LEDC_AUTO_CLK,
  };
  ESP_ERROR_CHECK(ledc_timer_config(&timer));
  attach_dark(BACKLIGHT, board->pins.backlight, false);
  has_led = board->led[0] != NO_PIN;
  for (int i = 0; has_led && i < 3; i++) attach_dark(FIRST_OF_LED + i, board->led[i], true);
}

void platform_backlight(uint8_t percent) {
  set_duty(BACKLIGHT, FULL * percent / 100);
}

void platform_led(uint32_t rgb) {
  for (int i = 0; has_led && i < 3; i++) {
    // Square the value, as a rough gamma. PWM duty is linear in light and RGB is not, so amber would come out yellow.
    uint32_t value = rgb >> (16 - 8 * i) & 0xff;
    set_duty(FIRST_OF_LED + i, FULL * value * value / (255 * 255));
  }
}
