// Reassembles an MQTT message. esp-mqtt hands a message over in pieces when it is longer than its buffer.
#pragma once

#include "generated/contract.h"
#include <stdbool.h>
#include <stddef.h>

#define TOPIC_BYTES (sizeof TOPIC_SESSION_PREFIX + CONTRACT_KEY_BYTES)

typedef struct {
  const char *topic; // read from the first piece only; neither it nor `data` ends in a NUL
  size_t topic_length;
  const char *data;
  size_t length, offset, total;
  bool retained;
} piece_t;

typedef struct {
  char topic[TOPIC_BYTES];
  char payload[CONTRACT_PAYLOAD_BYTES + 1];
  size_t length, total;
  bool retained;
  bool open; // more pieces are wanted
} message_t;

typedef enum {
  MESSAGE_PARTIAL,
  MESSAGE_COMPLETE,
  MESSAGE_REFUSED, // too long, or pieces out of order; its later pieces return MESSAGE_PARTIAL
} message_state_t;

message_state_t message_add(message_t *message, const piece_t *piece);
