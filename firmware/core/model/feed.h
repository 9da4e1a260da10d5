// The board as the broker tells it: sessions, the summary, the time, and whether any of that can still be believed.
#pragma once

#include "model/payload.h"

typedef struct {
  sessions_t sessions;
  summary_t summary;
  message_t message;
  uint32_t skipped; // payloads that could not be used
  bool changed;     // set here, cleared by whoever redraws
  uptime_t news_at;

  heartbeat_t heartbeat; // the last live one; until there is one, the retained one
  bool heard;            // a live one has come, at:
  uptime_t heard_at;
  bool trusted, ever_trusted; // the gateway is alive, and its sessions have arrived

  bool replaying; // retained messages are still due
  bool replay_saw_heartbeat, replay_saw_live_heartbeat;
  uptime_t replay_busy_at, subscribed_at;
} feed_t;

void feed_init(feed_t *feed);
void feed_connected(feed_t *feed, uptime_t now);
void feed_receive(feed_t *feed, const piece_t *piece, uptime_t now);
void feed_tick(feed_t *feed, bool connected, uptime_t now);

// The gateway's time. Meaningless until it has been heard.
instant_t feed_time(const feed_t *feed, uptime_t now);
// Sessions of a status that are neither acknowledged nor stale, also those that the table had no room for.
int feed_count(const feed_t *feed, status_t status);
void feed_acknowledge(const char *key, int64_t episode);
