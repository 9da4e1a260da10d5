#include "text/font.h"

const glyph_t *font_glyph(const font_t *font, uint32_t code) {
  if (code >= ' ' && code <= '~') return &font->glyphs[code - ' '];
  int low = 0, high = font->count - 1;
  while (low < high) {
    int middle = (low + high) / 2;
    if (font->glyphs[middle].code < code)
      low = middle + 1;
    else
      high = middle;
  }
  return &font->glyphs[font->glyphs[low].code == code ? low : font->count - 1];
}

uint32_t font_compose(uint32_t base, uint32_t mark) {
  for (const composition_t *pair = font_compositions; pair->composed; pair++)
    if (pair->base == base && pair->mark == mark) return pair->composed;
  return 0;
}
