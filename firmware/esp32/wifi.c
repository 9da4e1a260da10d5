// One attempt at a time to join, or to scan. The core decides when to try again.
#include "device.h"

#include <esp_event.h>
#include <esp_netif.h>
#include <esp_wifi.h>
#include <freertos/FreeRTOS.h>
#include <freertos/queue.h>
#include <string.h>

// A scan is refused until an abandoned join has wound down. This many polls are about two seconds.
#define SCAN_TRIES 200

typedef struct {
  enum { ASSOCIATED, DISCONNECTED, GOT_ADDRESS, LOST_ADDRESS, SCANNED } kind;
  uint8_t reason;
} news_t;

static QueueHandle_t inbox;
static enum { IDLE, JOINING, AWAITING_ADDRESS, ONLINE } state;
static fault_t refused_by_driver;
static int scan_tries_left;

static void on_event(void *context, esp_event_base_t base, int32_t id, void *data) {
  (void)context;
  news_t news;
  if (base == WIFI_EVENT && id == WIFI_EVENT_STA_CONNECTED)
    news = (news_t){ASSOCIATED, 0};
  else if (base == WIFI_EVENT && id == WIFI_EVENT_STA_DISCONNECTED)
    news = (news_t){DISCONNECTED, ((const wifi_event_sta_disconnected_t *)data)->reason};
  else if (base == WIFI_EVENT && id == WIFI_EVENT_SCAN_DONE)
    news = (news_t){SCANNED, 0};
  else if (base == IP_EVENT && id == IP_EVENT_STA_GOT_IP)
    news = (news_t){GOT_ADDRESS, 0};
  else if (base == IP_EVENT && id == IP_EVENT_STA_LOST_IP)
    news = (news_t){LOST_ADDRESS, 0};
  else
    return;
  xQueueSend(inbox, &news, portMAX_DELAY);
}

void wifi_start(void) {
  inbox = xQueueCreate(16, sizeof(news_t));
  configASSERT(inbox);
  ESP_ERROR_CHECK(esp_netif_init());
  ESP_ERROR_CHECK(esp_event_loop_create_default());
  esp_netif_create_default_wifi_sta();
  const wifi_init_config_t config = WIFI_INIT_CONFIG_DEFAULT();
  ESP_ERROR_CHECK(esp_wifi_init(&config));
  ESP_ERROR_CHECK(esp_event_handler_register(WIFI_EVENT, ESP_EVENT_ANY_ID, on_event, NULL));
  ESP_ERROR_CHECK(esp_event_handler_register(IP_EVENT, ESP_EVENT_ANY_ID, on_event, NULL));
  ESP_ERROR_CHECK(esp_wifi_set_storage(WIFI_STORAGE_RAM));
  ESP_ERROR_CHECK(esp_wifi_set_mode(WIFI_MODE_STA));
  ESP_ERROR_CHECK(esp_wifi_start());
}

void platform_wifi_join(const char *ssid, const char *password) {
  wifi_config_t config = {
      .sta =
          {
              // Take the strongest access point. A mesh has several of one name, and the first found may be far away.
              .scan_method = WIFI_ALL_CHANNEL_SCAN,
              .sort_method = WIFI_CONNECT_AP_BY_SIGNAL,
              // If we have a password, refuse an open network of the same name: it is someone else's.
              .threshold.authmode = password[0] ? WIFI_AUTH_WPA_PSK : WIFI_AUTH_OPEN,
              .sae_pwe_h2e = WPA3_SAE_PWE_BOTH,
          },
  };
  // Not strcpy: the longest name and the longest password fill their fields, with no room for a NUL.
  memcpy(config.sta.ssid, ssid, strnlen(ssid, sizeof config.sta.ssid));
  memcpy(config.sta.password, password, strnlen(password, sizeof config.sta.password));
  state = JOINING;
  esp_err_t result = esp_wifi_set_config(WIFI_IF_STA, &config);
  if (result == ESP_OK) result = esp_wifi_connect();
  if (result == ESP_OK) return;
  log_line("Cannot begin to join: %s.", esp_err_to_name(result));
  refused_by_driver = result == ESP_ERR_WIFI_PASSWORD ? FAULT_PASSWORD : FAULT_UNREACHABLE;
}

void platform_wifi_leave(void) {
  state = IDLE;
  refused_by_driver = FAULT_NONE;
  ESP_ERROR_CHECK_WITHOUT_ABORT(esp_wifi_disconnect());
}

void platform_wifi_scan(void) {
  scan_tries_left = SCAN_TRIES;
}

static void try_scan(void) {
  esp_err_t result = esp_wifi_scan_start(NULL, false);
  if (result == ESP_ERR_WIFI_STATE && --scan_tries_left > 0) return;
  scan_tries_left = 0;
  if (result == ESP_OK) return;
  log_line("Cannot scan: %s.", esp_err_to_name(result));
  app_wifi_scanned();
}

// The driver lists the networks strongest first, and frees each as it is read.
static void report_scan(void) {
  for (wifi_ap_record_t found; esp_wifi_scan_get_ap_record(&found) == ESP_OK;)
    app_wifi_found((const char *)found.ssid, found.rssi, found.authmode != WIFI_AUTH_OPEN);
  app_wifi_scanned();
}

static fault_t fault_of(uint8_t reason) {
  switch (reason) {
  case WIFI_REASON_AUTH_FAIL:
  case WIFI_REASON_MIC_FAILURE:
  case WIFI_REASON_HANDSHAKE_TIMEOUT:
  case WIFI_REASON_4WAY_HANDSHAKE_TIMEOUT:
  // These two mean that we have no password for a secured network, or a password for an open one.
  case WIFI_REASON_NO_AP_FOUND_W_COMPATIBLE_SECURITY:
  case WIFI_REASON_NO_AP_FOUND_IN_AUTHMODE_THRESHOLD: return FAULT_PASSWORD;
  case WIFI_REASON_NO_AP_FOUND:
  case WIFI_REASON_NO_AP_FOUND_IN_RSSI_THRESHOLD: return FAULT_NOT_FOUND;
  default: return FAULT_UNREACHABLE;
  }
}

static void disconnected(uint8_t reason) {
  // Ignore the event for our own disconnect, which arrives late, when the next join has begun. In any other state,
  // the same reason codes come from the access point and are a real loss.
  bool our_own = state == JOINING && (reason == WIFI_REASON_ASSOC_LEAVE || reason == WIFI_REASON_STA_LEAVING);
  if (state == IDLE || our_own) return;
  log_line("Wi-Fi disconnected, for reason %u.", reason);
  app_wifi_lost(fault_of(reason));
}

void wifi_poll(void) {
  if (refused_by_driver != FAULT_NONE) app_wifi_lost(refused_by_driver);
  if (scan_tries_left > 0) try_scan();
  for (news_t news; xQueueReceive(inbox, &news, 0);) {
    if (news.kind == SCANNED) {
      report_scan();
    } else if (news.kind == DISCONNECTED) {
      disconnected(news.reason);
    } else if (news.kind == ASSOCIATED && state == JOINING) {
      state = AWAITING_ADDRESS;
    } else if (news.kind == GOT_ADDRESS && state == AWAITING_ADDRESS) {
      state = ONLINE;
      app_wifi_joined();
    } else if (news.kind == LOST_ADDRESS && state == ONLINE) {
      app_wifi_lost(FAULT_UNREACHABLE);
    }
  }
}
