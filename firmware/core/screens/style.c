#include "screens/style.h"

colour_t status_colour(status_t status) {
  static const colour_t colours[] = STATUS_COLOURS;
  return colours[status];
}

icon_t status_icon(status_t status) {
  static const icon_t icons[STATUS_COUNT] = {
      [STATUS_NEEDS_ATTENTION] = ICON_NEEDS_ATTENTION,
      [STATUS_FAILED] = ICON_FAILED,
      [STATUS_COMPLETED] = ICON_COMPLETED,
      [STATUS_WORKING] = ICON_WORKING,
      [STATUS_WAITING] = ICON_WAITING,
  };
  return icons[status];
}

int baseline_at(const font_t *font, int middle) {
  return middle + (font->cap_height + 1) / 2;
}

const font_t *largest_fitting(const font_t *const *fonts, const char *text, int room) {
  // CJK characters come no larger than in the title font, so beside the hero font's letters they would look too small.
  while (fonts[1] && (text_width(*fonts, text) > room || (*fonts == &font_hero && text_has_cjk(text)))) fonts++;
  return *fonts;
}
