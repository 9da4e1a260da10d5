// Bitmap fonts. firmware/scripts/font.ts generates their data.
#pragma once

#include <stdint.h>

#define PLACEHOLDER 0xfffdu

typedef struct {
  uint16_t code;
  uint8_t advance, width, height;
  int8_t left, top; // of the bitmap, rightwards and upwards from the drawing position on the baseline
  // The bitmap, row by row, run-length coded: '#' to '>' are 1 to 28 clear pixels, 'A' to 'Z' are 1 to 26 solid ones,
  // and 'a' to 'n' are one pixel that is 1 to 14 fifteenths covered.
  const char *runs;
} glyph_t;

typedef struct {
  const glyph_t *glyphs; // in order of code; a typeface ends with the placeholder
  uint16_t count;
  uint8_t cap_height;
  uint8_t cjk_side; // the size at which it draws the characters of cjk.h
} font_t;

typedef struct {
  uint16_t base, mark, composed;
} composition_t;

extern const font_t font_small, font_body, font_strong, font_title, font_hero;
extern const composition_t font_compositions[];

const glyph_t *font_glyph(const font_t *font, uint32_t code);
// How far a character moves the drawing position, also if it is one of cjk.h.
int font_advance(const font_t *font, uint32_t code);
// The letter that `base` and a combining `mark` make, or 0.
uint32_t font_compose(uint32_t base, uint32_t mark);
