#include "text/font.h"

#include "text/cjk.h"

// Unicode numbers the Hangul syllables by their first consonant, their vowel, and their last consonant or none.
#define FIRST_SYLLABLE 0xac00u
#define VOWELS 21
#define ENDINGS 28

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

int font_advance(const font_t *font, uint32_t code) {
  if (!is_cjk(code)) return font_glyph(font, code)->advance;
  return font->cjk_side - is_hangul(code); // Hangul does not fill its square
}

uint32_t font_compose(uint32_t base, uint32_t mark) {
  if (base >= 0x1100 && base <= 0x1112 && mark >= 0x1161 && mark <= 0x1175)
    return FIRST_SYLLABLE + ((base - 0x1100) * VOWELS + mark - 0x1161) * ENDINGS;
  if (is_hangul(base) && (base - FIRST_SYLLABLE) % ENDINGS == 0 && mark >= 0x11a8 && mark <= 0x11c2)
    return base + mark - 0x11a7;
  for (const composition_t *pair = font_compositions; pair->composed; pair++)
    if (pair->base == base && pair->mark == mark) return pair->composed;
  return 0;
}
