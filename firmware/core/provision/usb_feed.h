// The gateway's messages over the serial port, from `agentbeacon display`. docs/serial-protocol.md is the
// specification. While a computer feeds the display, what comes over Wi-Fi is ignored.
#pragma once

#include "model/feed.h"
#include "model/link.h"

typedef enum { USB_BEGIN, USB_ALIVE, USB_PAUSE, USB_END } usb_word_t;

typedef struct {
  link_t *link;
  feed_t *feed;
  uptime_t heard_at;
  char message[TOPIC_BYTES + CONTRACT_PAYLOAD_BYTES]; // the topic, a line feed and the payload, as far as received
  size_t length;
} usb_feed_t;

// Returns whether the display needs the whole board sent again, from USB_BEGIN on.
bool usb_feed_control(usb_feed_t *usb, usb_word_t word, uptime_t now);
// Takes a piece of a message of `total` bytes. False when it leaves a gap or runs past the end. A piece may repeat.
bool usb_feed_receive(usb_feed_t *usb, const uint8_t *bytes, size_t length, size_t offset, size_t total, uptime_t now);
void usb_feed_tick(usb_feed_t *usb, uptime_t now);
// Sends the computer a payload for TOPIC_ACK.
void usb_feed_acknowledge(const char *payload);
