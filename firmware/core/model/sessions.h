// A fixed-size table of the most urgent sessions, in the gateway's order: by rank, and then the oldest first.
#pragma once

#include "base/clock.h"
#include "generated/contract.h"

#define SESSION_CAPACITY 40

typedef struct {
  instant_t since;
  int64_t episode;
  int rank;
} urgency_t;

// The texts have been through text_clean. Their buffers hold more than any screen can show.
typedef struct {
  urgency_t urgency;
  instant_t deadline;     // of the wait that is due first, or 0
  instant_t limit_resets; // 0 unless `limited`, and the time is known
  status_t status;
  bool acknowledged, stale, muted;
  bool limited;   // a usage limit has stopped the agent
  bool announced; // the broker has sent it since the last reconnection
  char key[CONTRACT_KEY_BYTES + 1];
  char title[104]; // empty when the work has no name, or the gateway is one that sends none
  char project[64], branch[48], agent[32], machine[40];
  char message[208];
} session_t;

typedef struct {
  session_t slots[SESSION_CAPACITY];
  uint8_t order[SESSION_CAPACITY]; // indexes into `slots`, most urgent first; those from `count` on are free
  int count;
  bool overflowed; // a session was left out for lack of room; only then is the next field valid
  urgency_t most_urgent_left_out;
} sessions_t;

void sessions_init(sessions_t *sessions);
const session_t *sessions_at(const sessions_t *sessions, int position);
// Returns whether it is news: a session that was not here, or a new episode.
bool sessions_put(sessions_t *sessions, const session_t *session);
void sessions_remove(sessions_t *sessions, const char *key);

// A broker does not say which sessions were removed while the display was disconnected. So mark them all on
// reconnecting, and later drop those that it has not sent again.
void sessions_mark_all_unannounced(sessions_t *sessions);
void sessions_drop_unannounced(sessions_t *sessions);

// The position that the most urgent session left out would have now. SESSION_CAPACITY if there is none, or no room yet.
int sessions_place_of_left_out(const sessions_t *sessions);
// How many at the front need the person or have failed.
int sessions_count_urgent(const sessions_t *sessions);
