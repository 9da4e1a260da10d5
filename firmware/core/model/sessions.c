#include "model/sessions.h"

#include <string.h>

void sessions_init(sessions_t *sessions) {
  memset(sessions, 0, sizeof *sessions);
  for (int i = 0; i < SESSION_CAPACITY; i++) sessions->order[i] = (uint8_t)i;
}

const session_t *sessions_at(const sessions_t *sessions, int position) {
  return &sessions->slots[sessions->order[position]];
}

static bool goes_before(const urgency_t *a, const urgency_t *b) {
  if (a->rank != b->rank) return a->rank < b->rank;
  return a->since != b->since ? a->since < b->since : a->episode < b->episode;
}

static int place_of(const sessions_t *sessions, const urgency_t *urgency) {
  int position = 0;
  while (position < sessions->count && !goes_before(urgency, &sessions_at(sessions, position)->urgency)) position++;
  return position;
}

static int position_of(const sessions_t *sessions, const char *key) {
  for (int position = 0; position < sessions->count; position++)
    if (strcmp(sessions_at(sessions, position)->key, key) == 0) return position;
  return -1;
}

static void remove_at(sessions_t *sessions, int position) {
  uint8_t slot = sessions->order[position];
  sessions->count--;
  memmove(sessions->order + position, sessions->order + position + 1, (size_t)(sessions->count - position));
  sessions->order[sessions->count] = slot;
}

static void leave_out(sessions_t *sessions, const urgency_t *urgency) {
  if (!sessions->overflowed || goes_before(urgency, &sessions->most_urgent_left_out))
    sessions->most_urgent_left_out = *urgency;
  sessions->overflowed = true;
}

bool sessions_put(sessions_t *sessions, const session_t *session) {
  int old = position_of(sessions, session->key);
  bool news = old < 0 || sessions_at(sessions, old)->urgency.episode != session->urgency.episode;
  if (old >= 0) remove_at(sessions, old);

  int position = place_of(sessions, &session->urgency);
  if (position == SESSION_CAPACITY) {
    leave_out(sessions, &session->urgency);
    return false;
  }
  if (sessions->count == SESSION_CAPACITY) leave_out(sessions, &sessions_at(sessions, --sessions->count)->urgency);

  uint8_t slot = sessions->order[sessions->count];
  memmove(sessions->order + position + 1, sessions->order + position, (size_t)(sessions->count - position));
  sessions->order[position] = slot;
  sessions->count++;
  sessions->slots[slot] = *session;
  sessions->slots[slot].announced = true;
  return news;
}

void sessions_remove(sessions_t *sessions, const char *key) {
  int position = position_of(sessions, key);
  if (position >= 0) remove_at(sessions, position);
}

void sessions_mark_all_unannounced(sessions_t *sessions) {
  for (int slot = 0; slot < SESSION_CAPACITY; slot++) sessions->slots[slot].announced = false;
}

void sessions_drop_unannounced(sessions_t *sessions) {
  for (int position = sessions->count - 1; position >= 0; position--)
    if (!sessions_at(sessions, position)->announced) remove_at(sessions, position);
}

int sessions_place_of_left_out(const sessions_t *sessions) {
  return sessions->overflowed ? place_of(sessions, &sessions->most_urgent_left_out) : SESSION_CAPACITY;
}

int sessions_count_urgent(const sessions_t *sessions) {
  int count = 0;
  while (count < sessions->count && sessions_at(sessions, count)->urgency.rank <= STATUS_FAILED) count++;
  return count;
}
