// Chinese, Japanese and Korean characters. There are too many to hold in every size, so each is one compressed square
// of black and white pixels, which is scaled down as it is drawn. firmware/scripts/font.ts generates the data.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CJK_SIDE 28

typedef struct {
  uint32_t rows[CJK_SIDE]; // the leftmost pixel is bit CJK_SIDE - 1
} cjk_bitmap_t;

// Whether the code lies where these scripts do. Unlike the next two, it reads no table.
static inline bool is_cjk(uint32_t code) {
  return code > 0x3000 && code < 0xfff0;
}

static inline bool is_hangul(uint32_t code) {
  return code >= 0xac00 && code <= 0xd7a3;
}

bool cjk_has(uint32_t code);
// Unpacks the first `rows` rows. The rest come out blank, and so does a character that the font lacks.
void cjk_unpack(uint32_t code, int rows, cjk_bitmap_t *bitmap);
// How much of a pixel is inked, from 0 to `solid`, when the bitmap is scaled to `side` pixels.
int cjk_coverage(const cjk_bitmap_t *bitmap, int side, int x, int y, int solid);

// A group is some characters in order, and then a NUL. Each is its code in two bytes, a length, and that many bytes.
extern const char *const cjk_groups[];
extern const int cjk_group_count;
extern const uint8_t cjk_odds_of_clear[];
// Of all the rows before they were compressed, for a test of the decoder: each step is sum * 31 + row.
extern const uint32_t cjk_checksum;
