// Text and times.
#include "rig.h"

#include "text/cjk.h"

#define BOX "\xef\xbf\xbd"

static const char *cleaned(const char *text, size_t size) {
  static char out[200];
  text_clean(out, size, text);
  return out;
}

TEST("accented Latin, Greek and Cyrillic are kept, and a run of anything else is one placeholder") {
  CHECK_TEXT(cleaned("Ångström žluťoučký Ελληνικά Їжак ёлка", 200), "Ångström žluťoučký Ελληνικά Їжак ёлка");
  CHECK_TEXT(cleaned("ร้านค้า app 👩‍💻!", 200), BOX " app " BOX "!");
  CHECK_TEXT(cleaned("a\xff\xc3z\xe2\x82", 200), "a" BOX "z" BOX);
}

TEST("Chinese, Japanese and Korean are kept, with their punctuation") {
  const char *texts[] = {
      "浏览器渲染失败，阈值是多少？「重试」、《文档》。",
      "資料庫遷移與變數，請確認！",
      "曖昧な仕様を確認、デプロイしますか？ヴァージョン・々",
      "빌드를 깨뜨렸습니다. 괜찮을까요? ㅋㅋ",
      "ＡＢＣ１２３（全角）",
  };
  for (size_t i = 0; i < COUNT_OF(texts); i++) CHECK_TEXT(cleaned(texts[i], 200), texts[i]);
  CHECK_TEXT(cleaned("龘𠮷の店", 200), BOX "の店");
  CHECK_TEXT(cleaned("商店商店", 12), "商店…");
}

static int ink_of(uint32_t code, int side) {
  cjk_bitmap_t bitmap;
  cjk_unpack(code, CJK_SIDE, &bitmap);
  int ink = 0;
  for (int at = 0; at < side * side; at++) ink += cjk_coverage(&bitmap, side, at % side, at / side, 100);
  return ink / (side * side);
}

TEST("every CJK character unpacks to the pixels that were compressed") {
  uint32_t sum = 0;
  for (uint32_t code = 0; code <= 0xffff; code++) {
    if (!cjk_has(code)) continue;
    cjk_bitmap_t bitmap;
    cjk_unpack(code, CJK_SIDE, &bitmap);
    for (int y = 0; y < CJK_SIDE; y++) sum = sum * 31 + bitmap.rows[y];
  }
  CHECK_INT(sum, cjk_checksum);
}

TEST("a CJK character is equally dark at any size") {
  int ink = ink_of(0x6f22, CJK_SIDE);
  for (int side = 14; side < CJK_SIDE; side++)
    CHECK(ink_of(0x6f22, side) >= ink - 1 && ink_of(0x6f22, side) <= ink + 1);
}

TEST("a name as macOS spells it looks like one that was typed") {
  CHECK_TEXT(cleaned("Zoe\xcc\x88 cafe\xcc\x81", 200), "Zoë café");
  CHECK_TEXT(cleaned("\u30c6\u3099\u30fc\u30bf \u1112\u1161\u11ab\u1100\u1173\u11af\u1100\u1161", 200),
             "データ 한글가");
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

TEST("Chinese and Japanese break anywhere but at punctuation, and Korean between words") {
  CHECK_TEXT(first_line("run 数据库迁移", "run 数据库"), "run 数据库");
  CHECK_TEXT(first_line("运行migrate命令", "运行migr"), "运行");
  CHECK_TEXT(first_line("已经修复。好", "已经修复"), "已经修");
  CHECK_TEXT(first_line("それは「店」", "それは「"), "それは");
  CHECK_TEXT(first_line("のチェック", "のチェ"), "の");
  CHECK_TEXT(first_line("결제 오류를", "결제 오류"), "결제");
}

TEST("a time to come names its day unless it is within 24 hours") {
  instant_t saturday;
  CHECK(instant_parse("2026-03-14T13:32:00Z", &saturday));
  CHECK_TEXT(label_future(saturday + DAY - MINUTE, saturday, 60).text, "14:31");
  CHECK_TEXT(label_future(saturday + DAY, saturday, 60).text, "Sun 14:32");
  CHECK_TEXT(label_future(saturday + DAY, saturday, 660).text, "Mon 00:32");
  CHECK_TEXT(label_future(saturday + 7 * DAY + SECOND, saturday, 60).text, "Sat 14:32");
  CHECK_TEXT(label_future(saturday + 12 * DAY, saturday, 60).text, "in 12d");
}

TEST("times read as a person would say them") {
  CHECK_TEXT(label_elapsed(-5 * SECOND).text, "0s");
  CHECK_TEXT(label_elapsed(59 * SECOND).text, "59s");
  CHECK_TEXT(label_elapsed(HOUR - 1).text, "59m");
  CHECK_TEXT(label_elapsed(2 * HOUR + 4 * MINUTE).text, "2h 04m");
  CHECK_TEXT(label_elapsed((int64_t)60 * DAY).text, "60d");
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
