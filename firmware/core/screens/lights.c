#include "screens/lights.h"

#include "screens/style.h"

#define AWAKE_MS (30 * SECOND)
#define DIM_AFTER_MS (2 * MINUTE)
#define DIM_PERCENT 25

void lights_wake(lights_t *lights, uptime_t now) {
  lights->awake_until = now + AWAKE_MS;
}

static int backlight_for(const lights_t *lights, const feed_t *feed, int bright, uptime_t now) {
  int dim = max_int(bright * DIM_PERCENT / 100, 1);
  if (now < lights->awake_until || lights->screen == SCREEN_TEST_PATTERN) return bright;
  bool shows_sessions = lights->screen == SCREEN_CARD || lights->screen == SCREEN_LIST || lights->screen == SCREEN_IDLE;
  // In quiet hours, go dark only while the gateway is alive. A silent gateway cannot say that they are over, and a dark
  // screen would look as if nothing needed the person.
  if (feed->heard && feed->heartbeat.quiet) return shows_sessions ? 0 : dim;
  if (lights->screen == SCREEN_CARD || lights->screen == SCREEN_SILENT) return bright;
  return now - feed->news_at < DIM_AFTER_MS || now - lights->screen_changed_at < DIM_AFTER_MS ? bright : dim;
}

void lights_update(lights_t *lights, const view_t *view, const feed_t *feed, uint8_t brightness, uptime_t now) {
  if (view->screen != lights->screen) lights->screen_changed_at = now;
  lights->screen = view->screen;

  uint8_t backlight = (uint8_t)backlight_for(lights, feed, brightness, now);
  if (backlight != lights->backlight) platform_backlight(backlight);
  lights->backlight = backlight;

  bool lit = view->card_pages > 0 && !feed->heartbeat.quiet;
  colour_t led = lit ? status_colour(sessions_at(&feed->sessions, 0)->status) : 0;
  if (led != lights->led) platform_led(led);
  lights->led = led;
}
