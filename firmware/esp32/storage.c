// The settings are one value in NVS. If the power fails during a write, NVS keeps the old value.
#include "device.h"

#include <nvs_flash.h>

#define KEY "settings"

static nvs_handle_t store;

void storage_start(void) {
  esp_err_t result = nvs_flash_init();
  // These errors mean that other firmware, such as the vendor's, left its data where the settings partition is now.
  if (result == ESP_ERR_NVS_NO_FREE_PAGES || result == ESP_ERR_NVS_NEW_VERSION_FOUND) {
    log_line("Erasing the settings partition, which cannot be used as it is: %s.", esp_err_to_name(result));
    ESP_ERROR_CHECK(nvs_flash_erase());
    result = nvs_flash_init();
  }
  ESP_ERROR_CHECK(result);
  ESP_ERROR_CHECK(nvs_open("agentbeacon", NVS_READWRITE, &store));
}

size_t platform_settings_load(uint8_t *bytes, size_t capacity) {
  size_t length = capacity;
  esp_err_t result = nvs_get_blob(store, KEY, bytes, &length);
  if (result == ESP_OK) return length;
  if (result != ESP_ERR_NVS_NOT_FOUND) log_line("Cannot read the settings: %s.", esp_err_to_name(result));
  return 0;
}

bool platform_settings_save(const uint8_t *bytes, size_t length) {
  esp_err_t result = nvs_set_blob(store, KEY, bytes, length);
  if (result == ESP_OK) result = nvs_commit(store);
  if (result != ESP_OK) log_line("Cannot write the settings: %s.", esp_err_to_name(result));
  return result == ESP_OK;
}
