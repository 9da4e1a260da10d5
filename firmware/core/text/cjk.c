#include "text/cjk.h"

#include <stddef.h>

#define HEADER_BYTES 3

static uint32_t code_of(const uint8_t *record) {
  return (uint32_t)record[0] << 8 | record[1];
}

static const uint8_t *find(uint32_t code) {
  int low = 0, high = cjk_group_count - 1;
  while (low < high) {
    int middle = (low + high + 1) / 2;
    if (code_of((const uint8_t *)cjk_groups[middle]) <= code)
      low = middle;
    else
      high = middle - 1;
  }
  for (const uint8_t *record = (const uint8_t *)cjk_groups[low]; *record; record += HEADER_BYTES + record[2])
    if (code_of(record) == code) return record;
  return NULL;
}

bool cjk_has(uint32_t code) {
  return is_cjk(code) && find(code);
}

// The pixels are range coded, which takes a third of the room of plain bits. Twelve pixels that came before, three to
// the left, six in the row above and three in the row above that, select the odds that the next one is clear. The range
// is split by those odds, and the bytes spell a number that lies in the part for the pixel's real value.
void cjk_unpack(uint32_t code, int rows, cjk_bitmap_t *bitmap) {
  *bitmap = (cjk_bitmap_t){{0}};
  const uint8_t *record = find(code);
  if (!record) return;
  const uint8_t *next = record + HEADER_BYTES, *end = next + record[2];
  uint32_t range = 1, value = 0, above = 0, two_above = 0;
  for (int y = 0; y < rows; y++) {
    uint32_t row = 0;
    for (int bit = CJK_SIDE - 1; bit >= 0; bit--) {
      for (; range < 1u << 16; range <<= 8) value = value << 8 | (next < end ? *next++ : 0);
      uint32_t context = (two_above << 1 >> bit & 7) << 9 | (above << 3 >> bit & 63) << 3 | (row & 7);
      uint32_t split = (range >> 8) * cjk_odds_of_clear[context];
      bool inked = value >= split;
      if (inked) value -= split;
      range = inked ? range - split : split;
      row = row << 1 | inked;
    }
    two_above = above;
    above = bitmap->rows[y] = row;
  }
}

// The length that a pixel of the bitmap shares with a scaled one, where the latter is CJK_SIDE long.
static int overlap(int source, int scaled, int side) {
  int start = source * side - scaled * CJK_SIDE, end = start + side;
  return (end < CJK_SIDE ? end : CJK_SIDE) - (start > 0 ? start : 0);
}

int cjk_coverage(const cjk_bitmap_t *bitmap, int side, int x, int y, int solid) {
  int area = 0, whole = CJK_SIDE * CJK_SIDE, left = x * CJK_SIDE / side;
  for (int row = y * CJK_SIDE / side; row * side < (y + 1) * CJK_SIDE; row++)
    for (int column = left; column * side < (x + 1) * CJK_SIDE; column++)
      if (bitmap->rows[row] >> (CJK_SIDE - 1 - column) & 1) area += overlap(row, y, side) * overlap(column, x, side);
  return (area * solid + whole / 2) / whole;
}
