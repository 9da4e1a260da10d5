#include "text/text.h"

#include <string.h>

#define ELLIPSIS_BYTES 3

uint32_t text_next(const char **text) {
  uint8_t first = (uint8_t)(*(*text)++);
  if (first < 0x80) return first;
  if (first < 0xc2 || first > 0xf4) return PLACEHOLDER;
  int more = first >= 0xf0 ? 3 : first >= 0xe0 ? 2 : 1;
  uint32_t code = first & (0x3fu >> more);
  for (int i = 0; i < more; i++) {
    if (((uint8_t)(**text) & 0xc0) != 0x80) return PLACEHOLDER;
    code = code << 6 | ((uint8_t)(*(*text)++) & 0x3fu);
  }
  static const uint32_t shortest[] = {0, 0x80, 0x800, 0x10000};
  return code < shortest[more] ? PLACEHOLDER : code;
}

// The fonts hold nothing above U+FFFF.
static size_t encode(char *out, uint32_t code) {
  size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : 3;
  static const uint8_t lead[] = {0, 0, 0xc0, 0xe0};
  for (size_t i = length - 1; i > 0; i--, code >>= 6) out[i] = (char)(0x80 | (code & 0x3f));
  out[0] = (char)(lead[length] | code);
  return length;
}

static bool within(uint32_t code, uint32_t first, uint32_t last) {
  return code >= first && code <= last;
}

static bool is_space(uint32_t code) {
  return code <= ' ' || within(code, 0x7f, 0xa0) || within(code, 0x2000, 0x200a) || within(code, 0x2028, 0x2029) ||
         code == 0x202f || code == 0x3000;
}

// Combining marks, soft hyphens, joiners, direction marks, variation selectors and the byte-order mark.
static bool has_no_width(uint32_t code) {
  return within(code, 0x300, 0x36f) || code == 0xad || within(code, 0x200b, 0x200f) || within(code, 0x202a, 0x202e) ||
         within(code, 0x2060, 0x2069) || within(code, 0xfe00, 0xfe0f) || code == 0xfeff;
}

// Reads one character and its combining accents. Returns a space, a letter that the fonts have, or the placeholder.
static uint32_t next_letter(const char **text) {
  uint32_t code = text_next(text);
  for (const char *after = *text; *after; *text = after) {
    uint32_t mark = text_next(&after);
    if (!has_no_width(mark)) break;
    uint32_t composed = font_compose(code, mark);
    if (composed) code = composed;
  }
  if (is_space(code) || has_no_width(code)) return ' ';
  return font_glyph(&font_small, within(code, 0x2010, 0x2012) ? '-' : code)->code;
}

void text_clean(char *out, size_t size, const char *in) {
  size_t length = 0, cut = 0; // `cut` is the last place that leaves room for an ellipsis
  uint32_t previous = ' ';
  bool space_owed = false;
  while (*in) {
    uint32_t code = next_letter(&in);
    if (code == ' ') {
      space_owed = length > 0;
      continue;
    }
    if (code == PLACEHOLDER && previous == PLACEHOLDER && !space_owed) continue;
    char bytes[4] = {' '};
    size_t count = space_owed ? 1 + encode(bytes + 1, code) : encode(bytes, code);
    if (length + count >= size) {
      length = cut + encode(out + cut, ELLIPSIS);
      break;
    }
    memcpy(out + length, bytes, count);
    length += count;
    if (length + ELLIPSIS_BYTES < size) cut = length;
    previous = code;
    space_owed = false;
  }
  out[length] = '\0';
}

static bool starts_sentence(const char *at) {
  return at[-1] == '\n' || (at[-1] == ' ' && strchr(".!?", at[-2]));
}

const char *text_closing_question(const char *text, size_t room) {
  size_t length = strlen(text);
  while (length > 0 && strchr(" \r\n\"')]*_`", text[length - 1])) length--;
  if (length <= room || text[length - 1] != '?') return text;
  const char *start = NULL;
  for (size_t at = length - 1; at >= 2 && (!start || length - at <= room); at--)
    if (starts_sentence(text + at)) start = text + at;
  return start ? start : text;
}

int text_width(const font_t *font, const char *text) {
  int width = 0;
  while (*text) width += font_glyph(font, text_next(&text))->advance;
  return width;
}

line_t text_fit(const font_t *font, const char *text, int room) {
  int dots = font_glyph(font, ELLIPSIS)->advance;
  line_t cut = {text, text, dots <= room, dots <= room ? dots : 0};
  const char *at = text;
  int width = 0;
  while (*at) {
    uint32_t code = text_next(&at);
    width += font_glyph(font, code)->advance;
    if (width > room) return cut;
    if (width + dots <= room && code != ' ') cut = (line_t){text, at, true, width + dots};
  }
  return (line_t){text, at, false, width};
}

line_t text_wrap(const font_t *font, const char **text, int room) {
  line_t letters = {*text, *text, false, 0}, words = letters;
  while (*letters.end) {
    const char *after = letters.end;
    uint32_t code = text_next(&after);
    if (code == ' ') words = letters;
    int width = letters.width + font_glyph(font, code)->advance;
    if (width > room) break;
    letters = (line_t){*text, after, false, width};
    // Paths and names have no spaces. The hyphens that start an option stay with it.
    bool joins_words = code == '-' && after - *text > 1 && after[-2] != ' ' && after[-2] != '-';
    if (code == '/' || joins_words) words = letters;
  }
  line_t line = *letters.end && words.width > 0 ? words : letters;
  *text = *line.end == ' ' ? line.end + 1 : line.end;
  return line;
}
