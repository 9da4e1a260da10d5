// Gets onto Wi-Fi and then onto the broker, and keeps trying for ever, with backoff.
#pragma once

#include "base/clock.h"
#include "base/settings.h"

typedef enum {
  FAULT_NONE,
  FAULT_PASSWORD,   // Wi-Fi
  FAULT_NOT_FOUND,  // Wi-Fi
  FAULT_REFUSED,    // the broker did not accept the token
  FAULT_UNRESOLVED, // the broker's name
  FAULT_TLS,
  FAULT_UNREACHABLE, // anything else
} fault_t;

typedef enum { HOP_WAITING, HOP_TRYING, HOP_UP } hop_state_t;

typedef struct {
  hop_state_t state;
  fault_t fault; // of the last attempt; it stands during the next
  bool repeated; // the attempt before had the same fault
  int failures;  // in a row, until the delay is at its longest
  uptime_t due_at, up_at;
} hop_t;

typedef struct {
  hop_t wifi, mqtt;
  wifi_t network; // while provisioning tries one, not yet the stored one
  const broker_t *broker;
  uint32_t device_id, jitter;
} link_t;

void link_init(link_t *link, uint32_t device_id);
// Drop what is there and start afresh. An empty name or host leaves that hop idle. `broker` must outlive the link.
void link_use_network(link_t *link, const wifi_t *network, uptime_t now);
void link_use_broker(link_t *link, const broker_t *broker, uptime_t now);
// `hold_wifi` puts off a new attempt to join, because the radio cannot also scan.
void link_tick(link_t *link, bool hold_wifi, uptime_t now);
void link_abandon_join(link_t *link, uptime_t now);

void link_wifi_joined(link_t *link, uptime_t now);
void link_wifi_lost(link_t *link, fault_t fault, uptime_t now);
// False for the late answer to an attempt that was given up.
bool link_mqtt_connected(link_t *link, uptime_t now);
void link_mqtt_closed(link_t *link, fault_t fault, uptime_t now);

// A weak signal can fail one handshake, so a Wi-Fi fault is believed only when it comes twice.
fault_t link_wifi_fault(const link_t *link);
