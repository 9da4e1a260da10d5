// Simulated Wi-Fi: joining only compares a name and a password. The broker is reached through the PC's own network.
#pragma once

#include "base/settings.h"

// `specification` is NAME=PASSWORD. The first call replaces the built-in networks.
void wifi_add_network(const char *specification);
wifi_t wifi_first_network(void);
void wifi_poll(void);
