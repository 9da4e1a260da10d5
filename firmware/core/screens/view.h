// A view is all that is needed to draw the screen once. choose.c fills it in, and screen.c draws it.
#pragma once

#include "draw/canvas.h"
#include "model/feed.h"
#include "model/link.h"

#define MOST_ROWS 6

typedef enum {
  SCREEN_NOT_SET_UP,
  SCREEN_AWAITING_USB,
  SCREEN_JOINING,
  SCREEN_WRONG_PASSWORD,
  SCREEN_NO_NETWORK,
  SCREEN_CONNECTING,
  SCREEN_REFUSED,
  SCREEN_IDLE,
  SCREEN_LIST,
  SCREEN_CARD,
  SCREEN_SILENT,
  SCREEN_TEST_PATTERN,
} screen_t;

typedef struct {
  screen_t screen;
  const board_t *board;
  int width, height;
  const link_t *link;
  const char *network; // the name that a notice about Wi-Fi gives

  const session_t *sessions[MOST_ROWS]; // on the card or in the rows; valid until the next MQTT message
  int session_count;
  int rows_per_page; // fewer than would fit when there are few sessions, which makes them larger
  int page, pages;   // a page for each card, then the list's
  int card_pages;
  int counts[STATUS_COUNT];
  int more; // on a card: how many other sessions need the person or have failed

  instant_t now, last_heard; // each 0 when unknown
  instant_t muted_until;     // 0 unless all alerts are muted
  int64_t silent_for;
  int utc_offset;
  uint32_t skipped;
  bool reconnecting, delivery_failing;
} view_t;

// What a press would acknowledge, or NULL.
const session_t *view_acknowledgeable(const view_t *view);
const char *screen_name(screen_t screen);
