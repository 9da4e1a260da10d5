#include "screens/view.h"

const session_t *view_acknowledgeable(const view_t *view) {
  if (view->screen != SCREEN_CARD && view->screen != SCREEN_LIST) return NULL;
  return view->sessions[0]->urgency.rank <= STATUS_COMPLETED ? view->sessions[0] : NULL;
}

const char *screen_name(screen_t screen) {
  static const char *const names[] = {
      [SCREEN_NOT_SET_UP] = "not-set-up",
      [SCREEN_AWAITING_USB] = "awaiting-usb",
      [SCREEN_JOINING] = "joining",
      [SCREEN_WRONG_PASSWORD] = "wrong-password",
      [SCREEN_NO_NETWORK] = "no-network",
      [SCREEN_CONNECTING] = "connecting",
      [SCREEN_REFUSED] = "refused",
      [SCREEN_IDLE] = "idle",
      [SCREEN_LIST] = "list",
      [SCREEN_CARD] = "card",
      [SCREEN_SILENT] = "silent",
      [SCREEN_TEST_PATTERN] = "test-pattern",
  };
  return names[screen];
}
