// Carries out the commands that come over the serial port. docs/serial-protocol.md specifies them.
#pragma once

#include "model/link.h"
#include "provision/improv.h"
#include "provision/usb_feed.h"

#define MOST_NETWORKS 32

typedef struct {
  const board_t *board;
  settings_t *settings;
  link_t *link;
  usb_feed_t *usb;
  improv_reader_t reader;

  bool trying; // to join `candidate`, until `trial_ends_at`
  uptime_t trial_ends_at;
  wifi_t candidate;
  fault_t rejected; // why the last candidate could not be joined

  bool scanning;
  uptime_t scan_ends_at;
  uint32_t networks_listed[MOST_NETWORKS]; // hashes of names, to list a mesh's many access points once
  int network_count;

  certificate_t authority; // the pieces received so far; stored only along with the next broker
  bool test_pattern;
  bool look_changed, broker_changed; // cleared by whoever acts on them
} provision_t;

void provision_receive(provision_t *provision, const uint8_t *bytes, size_t length, uptime_t now);
void provision_tick(provision_t *provision, uptime_t now);
void provision_network_found(provision_t *provision, const char *ssid, int signal, bool secured);
void provision_scan_ended(provision_t *provision);
