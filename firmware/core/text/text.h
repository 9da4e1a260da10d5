// UTF-8 text: cleaning it for the fonts, measuring it, and cutting it between letters.
#pragma once

#include "text/font.h"
#include <stdbool.h>
#include <stddef.h>

#define ELLIPSIS 0x2026u

// Decodes one character and steps past it. A broken sequence gives the placeholder.
uint32_t text_next(const char **text);

// Copies `in` as one line that the fonts can show: white space is collapsed, accents join their letters, and a run of
// unknown characters becomes one placeholder. What does not fit in `size` bytes ends in an ellipsis.
void text_clean(char *out, size_t size, const char *in);

// Whether a cleaned text has more letters and digits than placeholders.
bool text_is_legible(const char *text);

// For a text that is longer than `room` bytes and ends in a question, returns its tail: the last sentence, and as many
// before it as fit in `room`. Any other text is returned whole.
const char *text_closing_question(const char *text, size_t room);

int text_width(const font_t *font, const char *text);
bool text_has_cjk(const char *text);

typedef struct {
  const char *start, *end;
  bool ellipsis; // follows `end`, and is counted in `width`
  int width;
} line_t;

// As much of `text` as fits in `room` pixels, with an ellipsis if that is not all of it.
line_t text_fit(const font_t *font, const char *text, int room);
// The first line of a paragraph, broken between words where it can be. Steps `text` to the next line.
line_t text_wrap(const font_t *font, const char **text, int room);
