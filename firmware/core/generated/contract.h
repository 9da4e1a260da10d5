// Generated from shared/contract by `npm run generate`. Do not edit.
#pragma once

#define FIRMWARE_VERSION "0.2.0"

#define CONTRACT_VERSION 1
#define CONTRACT_PAYLOAD_BYTES 1024
#define CONTRACT_KEY_BYTES 290
#define CONTRACT_SILENCE_MS 90000
#define CONTRACT_MQTT_PORT 1883

#define TOPIC_SESSION_PREFIX "agentbeacon/v1/sessions/"
#define TOPIC_SESSIONS "agentbeacon/v1/sessions/#"
#define TOPIC_SUMMARY "agentbeacon/v1/summary"
#define TOPIC_GATEWAY "agentbeacon/v1/gateway"
#define TOPIC_ALERTS "agentbeacon/v1/alerts"
#define TOPIC_ACK "agentbeacon/v1/commands/ack"

// A status is also the rank of a session that is neither acknowledged nor stale.
typedef enum {
  STATUS_NEEDS_ATTENTION,
  STATUS_FAILED,
  STATUS_COMPLETED,
  STATUS_WORKING,
  STATUS_WAITING,
  STATUS_COUNT
} status_t;
#define RANK_SETTLED 5
#define STATUS_NAMES {"needs_attention", "failed", "completed", "working", "waiting"}
#define STATUS_COLOURS {0xffb020, 0xf0483e, 0x2fbf71, 0x3d9bff, 0xa382ff}
#define COLOUR_SETTLED 0x8a93a3

#define FIELD_SESSION_V "v"
#define FIELD_SESSION_KEY "key"
#define FIELD_SESSION_MACHINE "machine"
#define FIELD_SESSION_AGENT "agent"
#define FIELD_SESSION_SESSION_ID "sessionId"
#define FIELD_SESSION_STATUS "status"
#define FIELD_SESSION_REASON "reason"
#define FIELD_SESSION_RANK "rank"
#define FIELD_SESSION_EPISODE "episode"
#define FIELD_SESSION_PROJECT "project"
#define FIELD_SESSION_BRANCH "branch"
#define FIELD_SESSION_TASK "task"
#define FIELD_SESSION_TITLE "title"
#define FIELD_SESSION_FOLDER "folder"
#define FIELD_SESSION_RESUME "resume"
#define FIELD_SESSION_MESSAGE "message"
#define FIELD_SESSION_SINCE "since"
#define FIELD_SESSION_UPDATED_AT "updatedAt"
#define FIELD_SESSION_ACKNOWLEDGED "acknowledged"
#define FIELD_SESSION_STALE "stale"
#define FIELD_SESSION_ENDED "ended"
#define FIELD_SESSION_WAIT "wait"
#define FIELD_SESSION_ASK "ask"
#define FIELD_SESSION_LIMIT "limit"
#define FIELD_SESSION_MUTED_UNTIL "mutedUntil"

#define FIELD_WAIT_ID "id"
#define FIELD_WAIT_DEADLINE "deadline"
#define FIELD_WAIT_NEXT "next"

#define FIELD_LIMIT_RESETS_AT "resetsAt"

#define FIELD_SUMMARY_V "v"
#define FIELD_SUMMARY_STATUS "status"
#define FIELD_SUMMARY_COUNTS "counts"
#define FIELD_SUMMARY_DELIVERY_FAILING "deliveryFailing"
#define FIELD_SUMMARY_MUTED_UNTIL "mutedUntil"

#define FIELD_GATEWAY_V "v"
#define FIELD_GATEWAY_ONLINE "online"
#define FIELD_GATEWAY_TIME "time"
#define FIELD_GATEWAY_QUIET "quiet"
#define FIELD_GATEWAY_UTC_OFFSET "utcOffset"
