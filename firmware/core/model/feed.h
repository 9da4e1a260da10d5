// What the display has received from the broker: the sessions, the summary and the gateway's heartbeat. It also tracks
// whether the gateway is alive, since otherwise none of that is current.
#pragma once

#include "model/payload.h"

// `{"key":"…","episode":…}`
#define ACKNOWLEDGEMENT_BYTES (CONTRACT_KEY_BYTES + 48)

typedef enum { FEED_BY_MQTT, FEED_BY_USB } feed_source_t;

typedef struct {
  feed_source_t source;
  sessions_t sessions;
  summary_t summary;
  message_t message;
  uint32_t skipped; // payloads that could not be used
  bool changed;     // set here, cleared by whoever redraws
  uptime_t news_at; // when a new session or a new episode last arrived

  heartbeat_t heartbeat; // the last live (not retained) one; until there is one, the retained one
  bool heard;            // a live heartbeat has arrived, most recently at `heard_at`
  uptime_t heard_at;
  bool trusted, ever_trusted; // the gateway is alive, and its sessions have arrived

  bool replaying; // the retained messages that follow a subscription are still arriving
  bool replay_saw_heartbeat, replay_saw_live_heartbeat;
  bool wants_replay; // over USB, this stands in for subscribing again
  uptime_t replay_busy_at, subscribed_at;
} feed_t;

void feed_init(feed_t *feed);
void feed_connected(feed_t *feed, feed_source_t source, uptime_t now);
// Nothing more will come, so the sessions stop counting as current at once.
void feed_stopped(feed_t *feed);
void feed_receive(feed_t *feed, const piece_t *piece, uptime_t now);
void feed_tick(feed_t *feed, bool connected, uptime_t now);

// The gateway's time. Valid only once `heard` is true.
instant_t feed_time(const feed_t *feed, uptime_t now);
// Counts the sessions of a status that are neither acknowledged nor stale, including those that there was no room for.
int feed_count(const feed_t *feed, status_t status);
// Writes the payload for TOPIC_ACK.
void feed_acknowledgement(char payload[ACKNOWLEDGEMENT_BYTES], const char *key, int64_t episode);
