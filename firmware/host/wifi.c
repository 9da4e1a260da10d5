#include "wifi.h"

#include "app.h"
#include "fail.h"
#include <string.h>

#define MOST_NETWORKS 16

static wifi_t networks[MOST_NETWORKS] = {
    {"Home", "correct horse"},
    {"Café \"Zoë\"", "crème brûlée"},
    {"Guest", ""},
};
static int network_count = 3;
static bool joining, scanning;
static fault_t outcome;

void wifi_add_network(const char *specification) {
  static bool replaced;
  if (!replaced) network_count = 0;
  replaced = true;
  wifi_t network = {"", ""};
  size_t length = strcspn(specification, "=");
  const char *password = specification + length + (specification[length] == '=');
  if (length == 0 || length >= sizeof network.ssid || strlen(password) >= sizeof network.password)
    sim_fail("--network takes NAME=PASSWORD, with a name of 1 to 32 bytes and a password of up to 64.");
  if (network_count == MOST_NETWORKS) sim_fail("--network can be given at most %d times.", MOST_NETWORKS);
  memcpy(network.ssid, specification, length);
  strcpy(network.password, password);
  networks[network_count++] = network;
}

wifi_t wifi_first_network(void) {
  return networks[0];
}

void platform_wifi_join(const char *ssid, const char *password) {
  joining = true;
  outcome = FAULT_NOT_FOUND;
  for (int i = 0; i < network_count; i++)
    if (strcmp(networks[i].ssid, ssid) == 0)
      outcome = strcmp(networks[i].password, password) ? FAULT_PASSWORD : FAULT_NONE;
}

void platform_wifi_leave(void) {
  joining = false;
}

void platform_wifi_scan(void) {
  scanning = true;
}

void wifi_poll(void) {
  if (scanning) {
    scanning = false;
    for (int i = 0; i < network_count; i++)
      app_wifi_found(networks[i].ssid, -45 - 3 * i, networks[i].password[0] != '\0');
    app_wifi_scanned();
  }
  if (!joining) return;
  joining = false;
  if (outcome == FAULT_NONE)
    app_wifi_joined();
  else
    app_wifi_lost(outcome);
}
