#include "model/link.h"

#include "base/hash.h"
#include "base/log.h"
#include <stdio.h>
#include <string.h>

#define FIRST_RETRY_MS 500
#define LONGEST_RETRY_MS (30 * SECOND)
// How long an attempt may take. It ends a join that gets no IP address, and a connection that the broker never answers.
#define ATTEMPT_MS (20 * SECOND)
// The backoff starts afresh only after a connection has lasted this long.
#define STEADY_MS (10 * SECOND)

void link_init(link_t *link, uint32_t device_id) {
  *link = (link_t){.device_id = device_id, .jitter = device_id};
}

static void fail(link_t *link, hop_t *hop, fault_t fault, uptime_t now) {
  if (hop->state == HOP_UP && now - hop->up_at >= STEADY_MS) hop->failures = 0;
  int delay = FIRST_RETRY_MS << hop->failures;
  if (delay >= LONGEST_RETRY_MS)
    delay = LONGEST_RETRY_MS;
  else
    hop->failures++;
  // Vary the delay. After a power cut, every display in the house would otherwise retry at the same moment.
  link->jitter = hash_add(link->jitter, (uint32_t)now);
  hop->due_at = now + delay - (int)(link->jitter % (uint32_t)(delay / 4));
  hop->repeated = fault == hop->fault;
  hop->fault = fault;
  hop->state = HOP_WAITING;
}

static void restart_mqtt(link_t *link, uptime_t now) {
  if (link->mqtt.state != HOP_WAITING) platform_mqtt_close();
  link->mqtt = (hop_t){.due_at = now};
}

void link_use_network(link_t *link, const wifi_t *network, uptime_t now) {
  restart_mqtt(link, now);
  if (link->wifi.state != HOP_WAITING) platform_wifi_leave();
  link->wifi = (hop_t){.due_at = now};
  link->network = *network;
}

void link_use_broker(link_t *link, const broker_t *broker, uptime_t now) {
  restart_mqtt(link, now);
  link->broker = broker;
}

void link_abandon_join(link_t *link, uptime_t now) {
  if (link->wifi.state != HOP_TRYING) return;
  platform_wifi_leave();
  link->wifi.state = HOP_WAITING;
  link->wifi.due_at = now;
}

static void start_attempt(hop_t *hop, uptime_t now) {
  hop->state = HOP_TRYING;
  hop->due_at = now + ATTEMPT_MS;
}

static void open_broker(const link_t *link) {
  // The broker ties a client id to one user name. The id includes a hash of that name, so that a display which is given
  // a token of another name gets a new id.
  char client_id[24];
  snprintf(client_id, sizeof client_id, "display-%08lx%04lx", (unsigned long)link->device_id,
           (unsigned long)(hash_bytes(link->broker->user, strlen(link->broker->user)) & 0xffff));
  platform_mqtt_open(link->broker, client_id);
}

static bool is_due(const hop_t *hop, hop_state_t state, uptime_t now) {
  return hop->state == state && now >= hop->due_at;
}

void link_tick(link_t *link, bool hold_wifi, uptime_t now) {
  if (is_due(&link->wifi, HOP_TRYING, now)) link_wifi_lost(link, FAULT_UNREACHABLE, now);
  if (is_due(&link->mqtt, HOP_TRYING, now)) link_mqtt_closed(link, FAULT_UNREACHABLE, now);
  if (is_due(&link->wifi, HOP_WAITING, now) && link->network.ssid[0] && !hold_wifi) {
    start_attempt(&link->wifi, now);
    platform_wifi_join(link->network.ssid, link->network.password);
  }
  if (is_due(&link->mqtt, HOP_WAITING, now) && link->broker->host[0] && link->wifi.state == HOP_UP) {
    start_attempt(&link->mqtt, now);
    open_broker(link);
  }
}

static bool come_up(hop_t *hop, uptime_t now) {
  if (hop->state != HOP_TRYING) return false;
  *hop = (hop_t){.state = HOP_UP, .failures = hop->failures, .up_at = now};
  return true;
}

void link_wifi_joined(link_t *link, uptime_t now) {
  if (come_up(&link->wifi, now)) log_line("Joined the network \"%s\".", link->network.ssid);
}

void link_wifi_lost(link_t *link, fault_t fault, uptime_t now) {
  if (link->wifi.state == HOP_WAITING) return;
  const char *cause = fault == FAULT_PASSWORD ? "wrong password" : fault == FAULT_NOT_FOUND ? "not found" : "no answer";
  log_line("Not on the network \"%s\": %s.", link->network.ssid, cause);
  restart_mqtt(link, now);
  platform_wifi_leave();
  fail(link, &link->wifi, fault, now);
}

bool link_mqtt_connected(link_t *link, uptime_t now) {
  if (!come_up(&link->mqtt, now)) return false;
  if (link->usb == USB_STOPPED) link->usb = USB_UNUSED;
  log_line("Connected to the broker at %s:%u.", link->broker->host, (unsigned)link->broker->port);
  return true;
}

void link_mqtt_closed(link_t *link, fault_t fault, uptime_t now) {
  if (link->mqtt.state == HOP_WAITING) return;
  const char *cause = fault == FAULT_REFUSED      ? "refused the token"
                      : fault == FAULT_UNRESOLVED ? "has a name that cannot be resolved"
                      : fault == FAULT_TLS        ? "failed the TLS handshake; check its certificate"
                                                  : "cannot be reached";
  log_line("The broker at %s:%u %s.", link->broker->host, (unsigned)link->broker->port, cause);
  platform_mqtt_close();
  fail(link, &link->mqtt, fault, now);
}

bool link_is_connected(const link_t *link) {
  return link->usb == USB_FEEDING || link->mqtt.state == HOP_UP;
}

bool link_has_computer(const link_t *link) {
  return link->usb == USB_WAITING || link->usb == USB_FEEDING;
}

bool link_relies_on_usb(const link_t *link) {
  return link->usb == USB_FEEDING || (link->usb != USB_UNUSED && link->mqtt.state != HOP_UP);
}

fault_t link_wifi_fault(const link_t *link) {
  return link->wifi.repeated ? link->wifi.fault : FAULT_NONE;
}
