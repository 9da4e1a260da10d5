// The most urgent sessions, in the board's order.
#pragma once

#include "base/clock.h"
#include "generated/contract.h"

#define SESSION_CAPACITY 40

typedef struct {
  instant_t since;
  int64_t episode;
  int rank;
} urgency_t;

// Texts are as text_clean leaves them, and longer than any screen can show.
typedef struct {
  urgency_t urgency;
  instant_t deadline; // of the wait that is due first, or 0
  status_t status;
  bool acknowledged, stale;
  bool announced; // since the last reconnection
  char key[CONTRACT_KEY_BYTES + 1];
  char project[64], branch[48], agent[32], machine[40];
  char message[208];
} session_t;

typedef struct {
  session_t slots[SESSION_CAPACITY];
  uint8_t order[SESSION_CAPACITY]; // slots by urgency; those from `count` on are free
  int count;
  bool overflowed; // a session was left out, and this is the most urgent that was:
  urgency_t most_urgent_left_out;
} sessions_t;

void sessions_init(sessions_t *sessions);
const session_t *sessions_at(const sessions_t *sessions, int position);
// Returns whether it is news: a session that was not here, or a new episode.
bool sessions_put(sessions_t *sessions, const session_t *session);
void sessions_remove(sessions_t *sessions, const char *key);

// A broker does not say what left while we were away, so whatever it does not announce again is dropped.
void sessions_mark_all_unannounced(sessions_t *sessions);
void sessions_drop_unannounced(sessions_t *sessions);

// Where the best session that was left out would stand now; SESSION_CAPACITY if there is none, or no place for it.
int sessions_place_of_left_out(const sessions_t *sessions);
// How many at the front need the person or have failed.
int sessions_count_urgent(const sessions_t *sessions);
