#include "provision/usb_feed.h"

#include "base/log.h"
#include "provision/improv.h"
#include <stdio.h>
#include <string.h>

// The computer sends something every two seconds.
#define COMPUTER_SILENCE_MS (10 * SECOND)
#define PRESS 0xa8
#define PRESS_PIECE_BYTES 200

static void change_state(usb_feed_t *usb, usb_state_t state, uptime_t now) {
  link_t *link = usb->link;
  if (state == link->usb) return;
  bool was_feeding = link->usb == USB_FEEDING, has_broker = link->mqtt.state == HOP_UP;
  if (!link_has_computer(link)) link->computer_since = now;
  link->usb = state == USB_STOPPED && (has_broker || !usb->feed->heard) ? USB_UNUSED : state;
  usb->feed->changed = true;
  if (state == USB_FEEDING || was_feeding) log_line("The feed over USB has %s.", was_feeding ? "stopped" : "begun");
  if (was_feeding && has_broker) feed_connected(usb->feed, FEED_BY_MQTT, now);
  if (link->usb == USB_STOPPED) feed_stopped(usb->feed);
}

bool usb_feed_control(usb_feed_t *usb, usb_word_t word, uptime_t now) {
  usb->heard_at = now;
  if (word == USB_BEGIN) {
    change_state(usb, USB_FEEDING, now);
    feed_connected(usb->feed, FEED_BY_USB, now);
  } else if (word == USB_END) {
    if (link_has_computer(usb->link)) change_state(usb, USB_STOPPED, now);
  } else if (word == USB_PAUSE || usb->link->usb != USB_FEEDING) {
    change_state(usb, USB_WAITING, now);
  }
  return usb->link->usb != USB_FEEDING || usb->feed->wants_replay;
}

static void deliver(usb_feed_t *usb, size_t total, uptime_t now) {
  const char *line_end = memchr(usb->message, '\n', usb->length);
  // The feed refuses a message with no topic, or too long a payload, and counts it as skipped.
  size_t topic_length = line_end ? (size_t)(line_end - usb->message) : 0, length = total - topic_length - 1;
  piece_t piece = {usb->message, topic_length, usb->message + topic_length + 1, length, 0, length, false};
  feed_receive(usb->feed, &piece, now);
}

bool usb_feed_receive(usb_feed_t *usb, const uint8_t *bytes, size_t length, size_t offset, size_t total, uptime_t now) {
  // After a restart or a long silence, the rest of an old replay is dropped. The next control word asks for a new one.
  if (usb->link->usb != USB_FEEDING) return true;
  usb->heard_at = now;
  if (length == 0 || offset + length > total) return false;
  if (total > sizeof usb->message) {
    usb->length = 0;
    if (offset == 0) deliver(usb, total, now);
    return true;
  }
  if (offset > usb->length) return false;
  memcpy(usb->message + offset, bytes, length);
  usb->length = offset + length;
  if (usb->length == total) deliver(usb, total, now);
  return true;
}

void usb_feed_tick(usb_feed_t *usb, uptime_t now) {
  if (link_has_computer(usb->link) && now - usb->heard_at >= COMPUTER_SILENCE_MS) change_state(usb, USB_STOPPED, now);
}

void usb_feed_acknowledge(const char *payload) {
  unsigned length = (unsigned)strlen(payload);
  for (unsigned at = 0; at < length; at += PRESS_PIECE_BYTES) {
    char offset[12], total[12], piece[PRESS_PIECE_BYTES + 1];
    snprintf(offset, sizeof offset, "%u", at);
    snprintf(total, sizeof total, "%u", length);
    snprintf(piece, sizeof piece, "%.*s", PRESS_PIECE_BYTES, payload + at);
    improv_send_result(PRESS, (const char *const[]){offset, total, piece}, 3);
  }
}
