#include "text/text.h"

#include "text/cjk.h"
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

// Combining marks, also of kana and Hangul; soft hyphens, joiners, direction marks, variation selectors and the
// byte-order mark.
static bool has_no_width(uint32_t code) {
  return within(code, 0x300, 0x36f) || code == 0xad || within(code, 0x200b, 0x200f) || within(code, 0x202a, 0x202e) ||
         within(code, 0x2060, 0x2069) || within(code, 0xfe00, 0xfe0f) || code == 0xfeff ||
         within(code, 0x1160, 0x11ff) || within(code, 0x3099, 0x309a);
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
  if (cjk_has(code)) return code;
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

bool text_is_legible(const char *text) {
  int balance = 0;
  while (*text) {
    uint32_t code = text_next(&text);
    balance += code == PLACEHOLDER ? -1 : within(code, '0', '9') || (code >= 'A' && code != ELLIPSIS);
  }
  return balance > 0;
}

// The length of the one of `endings` in which the first `length` bytes of `text` end, or 0. The list ends in NULL.
static size_t ending(const char *text, size_t length, const char *const *endings) {
  for (; *endings; endings++) {
    size_t size = strlen(*endings);
    if (size <= length && memcmp(text + length - size, *endings, size) == 0) return size;
  }
  return 0;
}

const char *text_closing_question(const char *text, size_t room) {
  static const char *const closers[] = {" ", "\r", "\n", "\"", "'", ")", "]", "*", "_", "`", "”", "）", "」", NULL};
  // Polite Japanese asks with か and a full stop.
  static const char *const questions[] = {"?", "？", "か。", NULL};
  static const char *const sentences[] = {"\n", ". ", "! ", "? ", "。", "！", "？", NULL};
  size_t length = strlen(text);
  while (ending(text, length, closers)) length -= ending(text, length, closers);
  if (length <= room || !ending(text, length, questions)) return text;
  const char *start = NULL;
  for (size_t at = length - 1; at >= 2 && (!start || length - at <= room); at--)
    if (ending(text, at, sentences)) start = text + at;
  return start ? start : text;
}

int text_width(const font_t *font, const char *text) {
  int width = 0;
  while (*text) width += font_advance(font, text_next(&text));
  return width;
}

bool text_has_cjk(const char *text) {
  while (*text)
    if (is_cjk(text_next(&text))) return true;
  return false;
}

line_t text_fit(const font_t *font, const char *text, int room) {
  int dots = font_glyph(font, ELLIPSIS)->advance;
  line_t cut = {text, text, dots <= room, dots <= room ? dots : 0};
  const char *at = text;
  int width = 0;
  while (*at) {
    uint32_t code = text_next(&at);
    width += font_advance(font, code);
    if (width > room) return cut;
    if (width + dots <= room && code != ' ') cut = (line_t){text, at, true, width + dots};
  }
  return (line_t){text, at, false, width};
}

static bool is_among(uint32_t code, const char *letters) {
  while (*letters)
    if (text_next(&letters) == code) return true;
  return false;
}

// Chinese and Japanese have no spaces, and break between any two characters. But an opening bracket stays with what
// follows it, and closing punctuation and small kana with what comes before. Korean has spaces, and breaks at those.
static bool breaks_between(uint32_t before, uint32_t after) {
  bool unspaced = (is_cjk(before) && !is_hangul(before)) || (is_cjk(after) && !is_hangul(after));
  return unspaced && before != ' ' && !is_among(before, "([{“‘（［｛「『【〔〈《") &&
         !is_among(after, ")]},.:;!?%”’…）］｝」』】〕〉》、。，．：；！？％・ー々〜～ゝゞヽヾ"
                          "ぁぃぅぇぉっゃゅょゎァィゥェォッャュョヮヵヶ");
}

// Shortens a full line to the last place where breaks_between allows a break, but not beyond `words`. That test is slow
// and a paragraph is wrapped for every strip, so it is made from the end, where it mostly succeeds at once.
static line_t last_break(const font_t *font, line_t line, line_t words) {
  while (line.end > words.end) {
    const char *last = line.end - 1;
    while (last > words.end && ((uint8_t)*last & 0xc0) == 0x80) last--;
    const char *at = last;
    uint32_t before = text_next(&at);
    if (breaks_between(before, text_next(&at))) return line;
    line.end = last;
    line.width -= font_advance(font, before);
  }
  return words;
}

line_t text_wrap(const font_t *font, const char **text, int room) {
  line_t letters = {*text, *text, false, 0}, words = letters;
  while (*letters.end) {
    const char *after = letters.end;
    uint32_t code = text_next(&after);
    if (code == ' ') words = letters;
    int width = letters.width + font_advance(font, code);
    if (width > room) break;
    letters = (line_t){*text, after, false, width};
    // Paths and names have no spaces. The hyphens that start an option stay with it.
    bool joins_words = code == '-' && after - *text > 1 && after[-2] != ' ' && after[-2] != '-';
    if (code == '/' || joins_words) words = letters;
  }
  if (*letters.end) words = last_break(font, letters, words);
  line_t line = *letters.end && words.width > 0 ? words : letters;
  *text = *line.end == ' ' ? line.end + 1 : line.end;
  return line;
}
