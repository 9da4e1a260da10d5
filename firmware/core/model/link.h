// Joins Wi-Fi and then connects to the broker. Each of the two is a "hop", and is retried for ever, with backoff.
// It also holds the state of the other way to the gateway: through a computer, over USB.
#pragma once

#include "base/clock.h"
#include "base/settings.h"

typedef enum {
  FAULT_NONE,
  FAULT_PASSWORD,   // Wi-Fi
  FAULT_NOT_FOUND,  // Wi-Fi
  FAULT_REFUSED,    // the broker did not accept the token
  FAULT_UNRESOLVED, // the broker's host name could not be looked up
  FAULT_TLS,
  FAULT_UNREACHABLE, // anything else
} fault_t;

typedef enum { HOP_WAITING, HOP_TRYING, HOP_UP } hop_state_t;

typedef struct {
  hop_state_t state;
  fault_t fault; // of the last attempt; kept while the next is under way
  bool repeated; // the attempt before had the same fault
  int failures;  // in a row; stops counting once the delay is at its longest
  uptime_t due_at, up_at;
} hop_t;

typedef enum {
  USB_UNUSED,
  USB_WAITING, // a computer is there, but it has no gateway or has not begun
  USB_FEEDING,
  USB_STOPPED, // the computer has gone, its sessions are still here, and no broker has taken its place
} usb_state_t;

typedef struct {
  hop_t wifi, mqtt;
  usb_state_t usb;
  uptime_t computer_since;
  wifi_t network; // the stored network, or a new one that provisioning is trying
  const broker_t *broker;
  uint32_t device_id, jitter;
} link_t;

void link_init(link_t *link, uint32_t device_id);
// Each drops the present connection and starts afresh. An empty network name or host leaves that hop idle.
// `broker` must outlive the link.
void link_use_network(link_t *link, const wifi_t *network, uptime_t now);
void link_use_broker(link_t *link, const broker_t *broker, uptime_t now);
// Set `hold_wifi` during a scan. It puts off a new attempt to join, because the radio cannot do both at once.
void link_tick(link_t *link, bool hold_wifi, uptime_t now);
void link_abandon_join(link_t *link, uptime_t now);

void link_wifi_joined(link_t *link, uptime_t now);
void link_wifi_lost(link_t *link, fault_t fault, uptime_t now);
// False for the late answer to an attempt that was given up.
bool link_mqtt_connected(link_t *link, uptime_t now);
void link_mqtt_closed(link_t *link, fault_t fault, uptime_t now);

// Whether messages arrive and presses get through, by either way.
bool link_is_connected(const link_t *link);
// Whether `agentbeacon display` runs at the other end of the cable.
bool link_has_computer(const link_t *link);
// Whether the display looks to a computer for its messages, and not to a broker.
bool link_relies_on_usb(const link_t *link);

// FAULT_NONE until the same Wi-Fi fault has come twice in a row, because a weak signal can fail a single handshake.
fault_t link_wifi_fault(const link_t *link);
