#include "model/message.h"

#include <string.h>

message_state_t message_add(message_t *message, const piece_t *piece) {
  if (piece->offset == 0) {
    message->open =
        piece->topic_length > 0 && piece->topic_length < TOPIC_BYTES && piece->total <= CONTRACT_PAYLOAD_BYTES;
    if (!message->open) return MESSAGE_REFUSED;
    memcpy(message->topic, piece->topic, piece->topic_length);
    message->topic[piece->topic_length] = '\0';
    message->length = 0;
    message->total = piece->total;
    message->retained = piece->retained;
  }
  if (!message->open) return MESSAGE_PARTIAL;
  if (piece->offset != message->length || piece->length > message->total - message->length) {
    message->open = false;
    return MESSAGE_REFUSED;
  }
  if (piece->length > 0) memcpy(message->payload + message->length, piece->data, piece->length);
  message->length += piece->length;
  if (message->length < message->total) return MESSAGE_PARTIAL;
  message->payload[message->length] = '\0';
  message->open = false;
  return MESSAGE_COMPLETE;
}
