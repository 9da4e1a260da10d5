#include "screens/choose.h"

#include "screens/layout.h"

// The gateway has not been heard yet, or its sessions are still arriving. `since` is when the way to it opened.
static bool still_connecting(const feed_t *feed, uptime_t since, uptime_t now) {
  if (!feed->heard) return now - since < CONTRACT_SILENCE_MS;
  return !feed->ever_trusted && now - feed->heard_at < CONTRACT_SILENCE_MS;
}

static screen_t screen_without_gateway(const feed_t *feed, const link_t *link, uptime_t now) {
  if (link->usb == USB_STOPPED) return SCREEN_SILENT;
  if (link_relies_on_usb(link))
    return still_connecting(feed, link->computer_since, now) ? SCREEN_CONNECTING : SCREEN_SILENT;
  if (!link->network.ssid[0]) return SCREEN_NOT_SET_UP;
  if (link_wifi_fault(link) == FAULT_PASSWORD) return SCREEN_WRONG_PASSWORD;
  if (link->wifi.state != HOP_UP) {
    if (feed->heard) return SCREEN_SILENT;
    return link_wifi_fault(link) == FAULT_NOT_FOUND ? SCREEN_NO_NETWORK : SCREEN_JOINING;
  }
  if (!link->broker->host[0]) return SCREEN_NOT_SET_UP;
  if (link->mqtt.fault == FAULT_REFUSED) return SCREEN_REFUSED;
  return still_connecting(feed, link->wifi.up_at, now) ? SCREEN_CONNECTING : SCREEN_SILENT;
}

static void take_rows(view_t *view, const sessions_t *sessions, int first, int count) {
  view->session_count = min_int(count, sessions->count - first);
  for (int i = 0; i < view->session_count; i++) view->sessions[i] = sessions_at(sessions, first + i);
}

static void fill_silent_screen(view_t *view, const feed_t *feed, uptime_t now) {
  view->last_heard = feed->heartbeat.time;
  view->silent_for = now - (feed->heard ? feed->heard_at : 0);
  view->rows_per_page = layout_row_capacity(view);
  take_rows(view, &feed->sessions, 0, view->rows_per_page);
}

static void choose_among_sessions(view_t *view, const feed_t *feed, int page) {
  for (int status = 0; status < STATUS_COUNT; status++) view->counts[status] = feed_count(feed, (status_t)status);
  view->muted_until = feed->summary.muted_until;
  view->delivery_failing = feed->summary.delivery_failing;
  view->reconnecting = !link_is_connected(view->link);
  view->card_pages = sessions_count_urgent(&feed->sessions);

  int listed = feed->sessions.count - view->card_pages, capacity = layout_row_capacity(view);
  view->rows_per_page = layout_rows_per_page(view, listed);
  view->pages = view->card_pages + (listed + capacity - 1) / capacity;
  view->page = page < view->pages ? page : 0;
  if (view->pages == 0) {
    view->screen = SCREEN_IDLE;
  } else if (view->page < view->card_pages) {
    view->screen = SCREEN_CARD;
    view->more = view->counts[STATUS_NEEDS_ATTENTION] + view->counts[STATUS_FAILED] - 1;
    take_rows(view, &feed->sessions, view->page, 1);
  } else {
    view->screen = SCREEN_LIST;
    take_rows(view, &feed->sessions, view->card_pages + (view->page - view->card_pages) * capacity, capacity);
  }
}

void choose_view(view_t *view, const feed_t *feed, const link_t *link, uptime_t now) {
  int page = view->page;
  *view = (view_t){
      .board = view->board,
      .width = view->width,
      .height = view->height,
      .link = link,
      .network = link->network.ssid,
      // Whole seconds, so that all times on the screen tick together.
      .now = feed->heard ? feed_time(feed, now) / SECOND * SECOND : 0,
      .utc_offset = feed->heartbeat.utc_offset,
      .skipped = feed->skipped,
  };
  if (feed->trusted && (feed->source == FEED_BY_USB || link->mqtt.fault != FAULT_REFUSED)) {
    choose_among_sessions(view, feed, page);
    return;
  }
  view->screen = screen_without_gateway(feed, link, now);
  if (view->screen == SCREEN_SILENT) fill_silent_screen(view, feed, now);
}
