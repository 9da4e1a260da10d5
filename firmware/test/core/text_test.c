// Text and times.
#include "rig.h"

#define BOX "\xef\xbf\xbd"

static const char *cleaned(const char *text, size_t size) {
  static char out[200];
  text_clean(out, size, text);
  return out;
}

TEST("accented Latin, Greek and Cyrillic are kept, and a run of anything else is one placeholder") {
  CHECK_TEXT(cleaned("Ångström žluťoučký Ελληνικά Їжак ёлка", 200), "Ångström žluťoučký Ελληνικά Їжак ёлка");
  CHECK_TEXT(cleaned("商店 app 👩‍💻!", 200), BOX " app " BOX "!");
  CHECK_TEXT(cleaned("a\xff\xc3z\xe2\x82", 200), "a" BOX "z" BOX);
}

TEST("a name as macOS spells it looks like one that was typed") {
  CHECK_TEXT(cleaned("Zoe\xcc\x88 cafe\xcc\x81", 200), "Zoë café");
}

TEST("line breaks, tabs and invisible marks become one line") {
  CHECK_TEXT(cleaned("\xef\xbb\xbf  one\r\n\ttwo\xe2\x80\x8b\xc2\xa0three \n", 200), "one two three");
}

TEST("a text that is too long is cut between letters, and says so") {
  CHECK_TEXT(cleaned("ЖЖЖЖЖ", 11), "ЖЖЖЖЖ");
  CHECK_TEXT(cleaned("ЖЖЖЖЖ", 10), "ЖЖЖ…");
  CHECK_TEXT(cleaned("ЖЖЖЖЖ", 9), "ЖЖ…");
}

TEST("at any width a line is whole or ends in an ellipsis, and never overruns") {
  const char *text = "Wide Ŵords… и ещё";
  int whole = text_width(&font_title, text), dots = text_width(&font_title, "…");
  for (int room = dots; room < whole + 5; room++) {
    line_t line = text_fit(&font_title, text, room);
    CHECK(line.width <= room && (*line.end & 0xc0) != 0x80);
    CHECK_INT(line.ellipsis, room < whole);
  }
}

static const char *first_line(const char *text, const char *widest) {
  static char out[100];
  line_t line = text_wrap(&font_body, &text, text_width(&font_body, widest));
  snprintf(out, sizeof out, "%.*s", (int)(line.end - line.start), line.start);
  return out;
}

TEST("lines break between words, in paths and in hyphenated names, but not in an option") {
  CHECK_TEXT(first_line("run the suite", "run the su"), "run the");
  CHECK_TEXT(first_line("src/handlers", "src/hand"), "src/");
  CHECK_TEXT(first_line("welcome-email", "welcome-em"), "welcome-");
  CHECK_TEXT(first_line("push --force", "push --fo"), "push");
  CHECK_TEXT(first_line("unbreakable", "unbreak"), "unbreak");
}

TEST("times read as a person would say them") {
  CHECK_TEXT(label_elapsed(-5 * SECOND).text, "0s");
  CHECK_TEXT(label_elapsed(59 * SECOND).text, "59s");
  CHECK_TEXT(label_elapsed(HOUR - 1).text, "59m");
  CHECK_TEXT(label_elapsed(2 * HOUR + 4 * MINUTE).text, "2h 04m");
  CHECK_TEXT(label_elapsed((int64_t)60 * DAY).text, "60d");
  CHECK_TEXT(label_countdown(65 * SECOND).text, "1:05");
  CHECK_TEXT(label_time_of_day(30 * MINUTE, -210).text, "21:00");
}

TEST("dates are read across leap days and past 2038") {
  instant_t instant;
  CHECK(instant_parse("2028-02-29T23:59:59.5Z", &instant));
  CHECK_INT(instant, 1835481599500);
  CHECK(instant_parse("2100-03-01T00:00:00Z", &instant));
  CHECK_INT(instant, 4107542400000);
  CHECK(!instant_parse("2026-03-14", &instant) && !instant_parse("2026-03-14T13:32:00+01:00", &instant));
}
