#include "model/feed.h"

#include "base/log.h"
#include "base/platform.h"
#include <stdio.h>
#include <string.h>

// A replay is the retained messages that a broker sends after a subscription. MQTT does not mark its end, so it counts
// as over after a pause. The gateway's own broker follows it with a live heartbeat, and a short pause is then enough.
#define REPLAY_QUIET_MS 200
#define OTHER_BROKER_REPLAY_QUIET_MS (3 * SECOND)

// To refill is to subscribe again, for sessions that the table had no room for. That replays every session, so it is
// done soon only when a missing one belongs on the first pages.
#define FIRST_PAGES_SESSIONS 12
#define HURRIED_REFILL_MS SECOND
#define REFILL_MS (10 * SECOND)
#define ASK_AGAIN_MS MINUTE

void feed_init(feed_t *feed) {
  memset(feed, 0, sizeof *feed);
  sessions_init(&feed->sessions);
  feed->changed = true;
}

static void begin_replay(feed_t *feed, uptime_t now) {
  static const char *const filters[] = {TOPIC_SESSIONS, TOPIC_SUMMARY, TOPIC_GATEWAY};
  feed->sessions.overflowed = false;
  feed->replaying = true;
  feed->replay_saw_heartbeat = feed->replay_saw_live_heartbeat = feed->wants_replay = false;
  feed->subscribed_at = now;
  if (feed->source == FEED_BY_MQTT) platform_mqtt_subscribe(filters, sizeof filters / sizeof filters[0]);
}

static void subscribe(feed_t *feed, uptime_t now) {
  if (feed->source == FEED_BY_USB)
    feed->wants_replay = true;
  else
    begin_replay(feed, now);
}

void feed_connected(feed_t *feed, feed_source_t source, uptime_t now) {
  feed->source = source;
  feed->message.open = false;
  sessions_mark_all_unannounced(&feed->sessions);
  begin_replay(feed, now);
}

void feed_stopped(feed_t *feed) {
  feed->heartbeat.online = false;
}

static payload_result_t take_session(feed_t *feed, uptime_t now) {
  session_t session;
  if (!payload_key(&feed->message, session.key)) return PAYLOAD_MALFORMED;
  if (feed->message.length == 0) {
    sessions_remove(&feed->sessions, session.key);
    return PAYLOAD_OK;
  }
  payload_result_t result = payload_session(&feed->message, &session);
  if (result == PAYLOAD_OK && sessions_put(&feed->sessions, &session)) feed->news_at = now;
  return result;
}

static payload_result_t take_heartbeat(feed_t *feed, uptime_t now) {
  heartbeat_t heartbeat;
  payload_result_t result = payload_heartbeat(&feed->message, &heartbeat);
  if (result != PAYLOAD_OK) return result;
  feed->replay_saw_heartbeat = true;
  feed->replay_busy_at = now;
  if (!feed->message.retained && heartbeat.online) {
    feed->heartbeat = heartbeat;
    feed->heard = feed->replay_saw_live_heartbeat = true;
    feed->heard_at = now;
  } else if (!feed->heard) {
    feed->heartbeat = heartbeat;
  } else if (!feed->message.retained) {
    // This may be the gateway's MQTT will, which was written when it connected. Ignore its time, which is that old.
    feed->heartbeat.online = false;
  }
  return PAYLOAD_OK;
}

static payload_result_t take_message(feed_t *feed, uptime_t now) {
  const char *topic = feed->message.topic;
  if (strncmp(topic, TOPIC_SESSION_PREFIX, strlen(TOPIC_SESSION_PREFIX)) == 0) return take_session(feed, now);
  if (strcmp(topic, TOPIC_SUMMARY) == 0) return payload_summary(&feed->message, &feed->summary);
  return strcmp(topic, TOPIC_GATEWAY) == 0 ? take_heartbeat(feed, now) : PAYLOAD_MALFORMED;
}

void feed_receive(feed_t *feed, const piece_t *piece, uptime_t now) {
  static const char *const faults[] = {
      [PAYLOAD_MALFORMED] = "malformed",
      [PAYLOAD_OVERSIZED] = "too large",
      [PAYLOAD_TOO_DEEP] = "nested too deeply",
      [PAYLOAD_NEWER] = "of a newer version; update this display",
  };
  if (piece->retained) feed->replay_busy_at = now;
  message_state_t state = message_add(&feed->message, piece);
  if (state == MESSAGE_PARTIAL) return;
  feed->changed = true;
  payload_result_t result = state == MESSAGE_COMPLETE ? take_message(feed, now) : PAYLOAD_OVERSIZED;
  if (result == PAYLOAD_OK) return;
  feed->skipped++;
  log_line("Skipped a message (%lu so far): it is %s.", (unsigned long)feed->skipped, faults[result]);
}

static bool replay_is_over(const feed_t *feed, uptime_t now) {
  return feed->replay_saw_heartbeat &&
         now - feed->replay_busy_at >=
             (feed->replay_saw_live_heartbeat ? REPLAY_QUIET_MS : OTHER_BROKER_REPLAY_QUIET_MS);
}

static bool refill_is_due(const feed_t *feed, uptime_t now) {
  int place = sessions_place_of_left_out(&feed->sessions);
  return place < SESSION_CAPACITY &&
         now - feed->subscribed_at >= (place < FIRST_PAGES_SESSIONS ? HURRIED_REFILL_MS : REFILL_MS);
}

static bool is_alive(const feed_t *feed, uptime_t now) {
  return feed->heard && feed->heartbeat.online && now - feed->heard_at < CONTRACT_SILENCE_MS;
}

// A busy broker may drop messages at QoS 0, or a whole subscription. Subscribing again brings back what is retained.
static bool has_missed_something(const feed_t *feed, uptime_t now) {
  int urgent = feed->summary.counts[STATUS_NEEDS_ATTENTION] + feed->summary.counts[STATUS_FAILED];
  return !is_alive(feed, now) || (!feed->sessions.overflowed && urgent > sessions_count_urgent(&feed->sessions));
}

void feed_tick(feed_t *feed, bool connected, uptime_t now) {
  if (connected && feed->replaying && replay_is_over(feed, now)) {
    feed->replaying = false;
    feed->changed = true;
    sessions_drop_unannounced(&feed->sessions);
  }
  if (connected && !feed->replaying && refill_is_due(feed, now)) subscribe(feed, now);
  if (connected && now - feed->subscribed_at >= ASK_AGAIN_MS && has_missed_something(feed, now)) subscribe(feed, now);

  bool trusted = is_alive(feed, now) && (feed->trusted || !feed->replaying);
  if (trusted == feed->trusted) return;
  log_line("%s", trusted ? "The gateway is alive." : "The gateway has gone silent.");
  feed->trusted = trusted;
  feed->ever_trusted = true;
  feed->changed = true;
}

instant_t feed_time(const feed_t *feed, uptime_t now) {
  return feed->heartbeat.time + (now - feed->heard_at);
}

int feed_count(const feed_t *feed, status_t status) {
  int count = 0;
  for (int i = 0; i < feed->sessions.count; i++) count += sessions_at(&feed->sessions, i)->urgency.rank == (int)status;
  bool incomplete = feed->sessions.overflowed || feed->replaying || feed->skipped > 0;
  return incomplete && feed->summary.counts[status] > count ? feed->summary.counts[status] : count;
}

void feed_acknowledgement(char payload[ACKNOWLEDGEMENT_BYTES], const char *key, int64_t episode) {
  snprintf(payload, ACKNOWLEDGEMENT_BYTES, "{\"key\":\"%s\",\"episode\":%lld}", key, (long long)episode);
}
