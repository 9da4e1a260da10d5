#include "hardware.h"

#include "base/platform.h"
#include "fail.h"
#include <png.h>

hardware_t hardware;

void platform_panel_command(uint8_t command, const uint8_t *data, size_t length) {
  virtual_panel_receive(&hardware.panel, command, data, length);
}

void platform_panel_pixels(uint8_t command, const uint8_t *data, size_t length) {
  virtual_panel_receive(&hardware.panel, command, data, length);
}

// The core sleeps only to let a real panel settle.
void platform_sleep(uint32_t milliseconds) {
  (void)milliseconds;
}

void platform_backlight(uint8_t percent) {
  hardware.backlight = percent;
}

void platform_led(uint32_t rgb) {
  hardware.led = rgb;
}

void hardware_screenshot(const char *path) {
  static picture_t picture;
  virtual_panel_picture(&hardware.panel, &picture);
  png_image image = {
      .version = PNG_IMAGE_VERSION,
      .width = (png_uint_32)picture.width,
      .height = (png_uint_32)picture.height,
      .format = PNG_FORMAT_RGB,
  };
  if (!png_image_write_to_file(&image, path, false, picture.rgb, 0, NULL))
    sim_fail("cannot write %s: %s.", path, image.message);
}
