#include "model/button.h"

button_event_t button_sample(button_t *button, bool contact, uptime_t now) {
  if (contact != button->contact) {
    button->contact = contact;
    button->contact_changed_at = now;
  }
  uptime_t steady_for = now - button->contact_changed_at;
  if (contact != button->down && steady_for >= DEBOUNCE_MS) {
    button->down = contact;
    if (!contact) return button->long_reported ? BUTTON_NOTHING : BUTTON_SHORT;
    button->long_reported = false;
    button->down_at = button->contact_changed_at;
    return BUTTON_DOWN;
  }
  if (contact && button->down && !button->long_reported && now - button->down_at >= LONG_PRESS_MS) {
    button->long_reported = true;
    return BUTTON_LONG;
  }
  return BUTTON_NOTHING;
}
