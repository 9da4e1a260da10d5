// Reads the contract's JSON payloads. Unknown fields are ignored, and nothing is taken from the heap.
#pragma once

#include "model/message.h"
#include "model/sessions.h"

typedef enum {
  PAYLOAD_OK,
  PAYLOAD_MALFORMED,
  PAYLOAD_OVERSIZED,
  PAYLOAD_TOO_DEEP,
  PAYLOAD_NEWER,
} payload_result_t;

typedef struct {
  int counts[STATUS_COUNT];
  bool delivery_failing;
  instant_t muted_until; // 0 unless all alerts are muted
} summary_t;

typedef struct {
  instant_t time;
  int utc_offset;
  bool online, quiet;
} heartbeat_t;

// Reads the session's key from a topic under TOPIC_SESSION_PREFIX. A key that is accepted needs no escaping in JSON.
bool payload_key(const message_t *message, char key[CONTRACT_KEY_BYTES + 1]);
// Fills all but the key.
payload_result_t payload_session(const message_t *message, session_t *session);
payload_result_t payload_summary(const message_t *message, summary_t *summary);
payload_result_t payload_heartbeat(const message_t *message, heartbeat_t *heartbeat);
