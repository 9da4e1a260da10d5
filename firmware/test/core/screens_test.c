// What is on screen for a given set of sessions.
#include "rig.h"

#include "screens/style.h"

#define AMBER 0xffb020
#define RED 0xe04038

static int area(void) {
  return view()->width * view()->height;
}

TEST("a question fills a third of every screen with amber, whichever way it stands") {
  for (size_t board = 0; board < board_count; board++) {
    for (int turns = 0; turns < 4; turns++) {
      boot_provisioned(boards[board].name, turns);
      come_online();
      REPORT("s", "needs_attention", "shop", .message = "May I run the migration, and then the whole suite?");
      publish_summary(1, 0, true);
      CHECK(pixels_like(AMBER) > area() / 3);
    }
  }
}

TEST("a failure is red, and there is no amber") {
  boot_online("cyd");
  REPORT("s", "failed", "shop");
  CHECK(pixels_like(RED) > area() / 3);
  CHECK_INT(pixels_like(AMBER), 0);
}

TEST("nothing is amber while nobody is needed, not even a question that was acknowledged") {
  boot_online("cyd");
  REPORT("a", "working", "a");
  REPORT("b", "waiting", "b", .deadline = 60);
  REPORT("c", "completed", "c");
  REPORT("d", "needs_attention", "d", .acknowledged = true);
  CHECK_INT(view()->screen, SCREEN_LIST);
  CHECK_INT(pixels_like(AMBER), 0);
}

TEST("every status has a shape of its own") {
  for (status_t a = 0; a < STATUS_COUNT; a++)
    for (status_t b = 0; b < a; b++)
      CHECK(strcmp(icons_small.glyphs[status_icon(a)].runs, icons_small.glyphs[status_icon(b)].runs) != 0);
}

TEST("the list is in the order of rank, and then the oldest first") {
  boot_online("cyd");
  REPORT("w", "waiting", "waits", .age = 900);
  REPORT("n", "working", "newer", .age = 10);
  REPORT("c", "completed", "done", .age = 1);
  REPORT("o", "working", "older", .age = 20);
  CHECK_TEXT(shown(), "done older newer waits");
}

TEST("the oldest question has the card, before any failure, and the others are counted") {
  boot_online("cyd");
  REPORT("f", "failed", "broken", .age = 900);
  REPORT("n", "needs_attention", "newer", .age = 10);
  REPORT("o", "needs_attention", "older", .age = 20);
  CHECK_TEXT(shown(), "older");
  CHECK_INT(view()->more, 2);
  clear_session("o");
  CHECK_TEXT(shown(), "newer");
  CHECK_INT(view()->more, 1);
}

TEST("an answered question leaves no trace on the glass") {
  boot_online("cyd");
  uint32_t before = picture_hash();
  REPORT("s", "needs_attention", "shop");
  CHECK(picture_hash() != before);
  clear_session("s");
  CHECK_INT(picture_hash(), before);
}

TEST("a work machine that sends no text still says what kind of thing is asked") {
  boot_online("cyd");
  REPORT("s", "needs_attention", .reason = "permission");
  CHECK_TEXT(shown(), "codex");
  CHECK_TEXT(view()->sessions[0]->message, "Asks for a permission");
}

#define SUMMARY "I moved the refund code into its own module, and added tests for the partial cases. "

static const char *card_text(const char *message, const char *reason) {
  REPORT("s", "needs_attention", "shop", .message = message, .reason = reason);
  return view()->sessions[0]->message;
}

TEST("a long message that ends in a question shows the question") {
  boot_online("t-display");
  CHECK_TEXT(card_text(SUMMARY "All pass. Shall I merge?", "question"), "… All pass. Shall I merge?");
  CHECK_TEXT(card_text(SUMMARY "\\n\\n**Is v1.2 right?**\\n", "question"), "… **Is v1.2 right?**");
  CHECK_TEXT(card_text("Done. Shall I merge?", "question"), "Done. Shall I merge?");
  CHECK_TEXT(card_text(SUMMARY "Say when.", "question"), SUMMARY "Say when.");
  CHECK_TEXT(card_text(SUMMARY "rm -r a?", "permission"), SUMMARY "rm -r a?");
}

TEST("so does a long message in Chinese or Japanese") {
  boot_online("t-display");
  CHECK_TEXT(card_text("我把退款的代码移到了单独的模块，并为部分退款补充了测试。全部通过。现在合并吗？", "question"),
             "… 全部通过。现在合并吗？");
  CHECK_TEXT(card_text("返金のコードを別のモジュールに移し、テストを追加しました。マージしますか。", "question"),
             "… マージしますか。");
}

static uint32_t picture_of(report_t report) {
  publish_session(report);
  return picture_hash();
}

// Whether two sessions look different on every ESP32 board, whichever way it stands, on a card and in the list.
static bool told_apart(report_t a, report_t b) {
  a.id = b.id = "s";
  a.status = b.status = "failed";
  a.project = b.project = "shop";
  for (size_t board = 0; board < board_count; board++) {
    for (int turns = 0; turns < 2; turns++) {
      boot_provisioned(boards[board].name, turns);
      come_online();
      for (int seen = 0; seen < 2; seen++) {
        a.acknowledged = b.acknowledged = seen;
        if (picture_of(a) == picture_of(b)) return false;
      }
    }
  }
  return true;
}

TEST("sessions of one project are told apart by their titles, and by their branches") {
  CHECK(told_apart((report_t){.title = "SHOP-101"}, (report_t){.title = "SHOP-102"}));
  CHECK(told_apart((report_t){.title = "修复结算"}, (report_t){.title = "修复登录"}));
  CHECK(told_apart((report_t){.branch = "one", .title = "Fix"}, (report_t){.branch = "two", .title = "Fix"}));
}

TEST("a usage limit's reset shows, also once it has been acknowledged") {
  CHECK(told_apart((report_t){.title = "Fix", .resets = 3600}, (report_t){.title = "Fix", .resets = 7200}));
  CHECK(told_apart((report_t){.resets = 3600}, (report_t){.resets = 3600 + 2 * 86400}));
}

TEST("a usage limit with no known reset is still called one") {
  boot_online("t-display");
  CHECK(picture_of((report_t){"s", "failed", .limited = true}) != picture_of((report_t){"s", "failed"}));
}

TEST("a muted session is marked, and keeps its card") {
  CHECK(told_apart((report_t){.title = "Fix", .muted = 3600}, (report_t){.title = "Fix"}));
  REPORT("s", "needs_attention", "shop", .muted = 3600);
  CHECK_INT(view()->screen, SCREEN_CARD);
}

TEST("a mute of all alerts shows until it ends, also beside the counts on the narrowest panel") {
  boot_provisioned("t-display", 1);
  come_online();
  REPORT("a", "completed");
  REPORT("b", "working");
  REPORT("c", "waiting");
  uint32_t before = picture_hash();
  mute_all(3600);
  CHECK(picture_hash() != before);
  publish_summary(0, 1, false);
  CHECK_INT(picture_hash(), before);
}

TEST("a title that the fonts cannot draw gives way to the project") {
  boot_online("cyd");
  uint32_t untitled = picture_of((report_t){"s", "working", "shop"});
  CHECK_INT(picture_of((report_t){"s", "working", "shop", .title = "แก้ไข ตะกร้า 2"}), untitled);
  CHECK(picture_of((report_t){"s", "working", "shop", .title = "🚀 Ship"}) != untitled);
}

TEST("the time that a wait has left is in minutes, and does not tick like a clock") {
  boot_online("cyd");
  uint32_t before = picture_of((report_t){"s", "waiting", "shop", .age = 300, .deadline = 888});
  skip(10 * SECOND);
  CHECK_INT(picture_hash(), before);
}

TEST("alerts that are not being delivered show until they are again") {
  boot_online("t-display");
  uint32_t before = picture_hash();
  publish_summary(0, 0, true);
  CHECK(view()->delivery_failing && picture_hash() != before);
  publish_summary(0, 0, false);
  CHECK_INT(picture_hash(), before);
}

TEST("of 500 sessions it shows the most urgent, counts them all, and asks for no more") {
  boot_online("cyd");
  replay_working(0, 500);
  CHECK_TEXT(shown(), "0 1 2 3");
  CHECK_INT(view()->counts[STATUS_WORKING], 500);
  stay_online_for(5 * MINUTE);
  CHECK_INT(rig.subscriptions, 1);
  REPORT("new", "needs_attention", "shop");
  CHECK_TEXT(shown(), "shop");
}

TEST("sessions that had no room come back as room frees") {
  boot_online("cyd");
  replay_working(0, 500);
  for (int number = 0; number < SESSION_CAPACITY; number++) {
    char id[12];
    snprintf(id, sizeof id, "%d", number);
    clear_session(id);
  }
  skip(SECOND);
  CHECK_INT(rig.subscriptions, 2);
  replay_working(SESSION_CAPACITY, 500 - SESSION_CAPACITY);
  CHECK_TEXT(shown(), "40 41 42 43");
}

TEST("a session that left while the display was away disappears") {
  boot_online("cyd");
  REPORT("gone", "needs_attention", "gone");
  REPORT("kept", "working", "kept");
  app_mqtt_closed(FAULT_UNREACHABLE);
  answer_broker(FAULT_NONE);
  REPORT("kept", "working", "kept", .retained = true);
  heartbeat();
  run_for(300);
  CHECK_TEXT(shown(), "kept");
}

TEST("on a broker that does not mark the end of its replay, a question stays up while the replay dawdles") {
  boot_online("cyd");
  REPORT("gone", "working", "gone");
  REPORT("s", "needs_attention", "shop");
  app_mqtt_closed(FAULT_UNREACHABLE);
  answer_broker(FAULT_NONE);
  publish_gateway(true, true);
  skip(2 * SECOND);
  CHECK_TEXT(shown(), "shop");
  REPORT("s", "needs_attention", "shop", .retained = true);
  skip(4 * SECOND);
  CHECK_TEXT(shown(), "shop");
  CHECK_INT(view()->pages, 1);
}

TEST("a question that the broker dropped is asked for again") {
  boot_online("cyd");
  publish_summary(1, 0, false);
  stay_online_for(MINUTE);
  CHECK_INT(rig.subscriptions, 2);
  REPORT("s", "needs_attention", "shop", .retained = true);
  stay_online_for(5 * MINUTE);
  CHECK_TEXT(shown(), "shop");
  CHECK_INT(rig.subscriptions, 2);
}

TEST("it does not say that nothing is running before the sessions have arrived") {
  boot_provisioned("cyd", 0);
  answer_wifi(FAULT_NONE);
  answer_broker(FAULT_NONE);
  heartbeat();
  for (int i = 0; i < 5; i++) {
    REPORT("s", "working", "shop", .retained = true);
    CHECK_INT(view()->screen, SCREEN_CONNECTING);
  }
  run_for(300);
  CHECK_INT(view()->screen, SCREEN_LIST);
}

TEST("after 90 seconds of silence it greys out, says since when, and recovers") {
  boot_online("cyd");
  REPORT("s", "needs_attention", "shop");
  instant_t last = rig.time;
  heartbeat();
  skip(89 * SECOND);
  CHECK_INT(view()->screen, SCREEN_CARD);
  skip(SECOND);
  CHECK_INT(view()->screen, SCREEN_SILENT);
  CHECK_INT(view()->last_heard, last);
  CHECK_INT(pixels_like(AMBER) + (int)rig.led, 0);
  heartbeat();
  run_for(300);
  CHECK_INT(view()->screen, SCREEN_CARD);
}

TEST("a retained heartbeat is no proof of life") {
  boot_provisioned("cyd", 0);
  answer_wifi(FAULT_NONE);
  answer_broker(FAULT_NONE);
  publish_gateway(true, true);
  skip(10 * SECOND);
  CHECK_INT(view()->screen, SCREEN_CONNECTING);
  publish_gateway(true, true);
  skip(80 * SECOND);
  CHECK_INT(view()->screen, SCREEN_SILENT);
}

TEST("a gateway that says goodbye greys the screen at once") {
  boot_online("cyd");
  publish_gateway(false, false);
  CHECK_INT(view()->screen, SCREEN_SILENT);
}

TEST("a gateway that stays silent for longer than the counter runs does not come back to life") {
  boot_online("cyd");
  for (int quarter = 0; quarter < 4; quarter++) skip(1u << 30);
  CHECK_INT(view()->screen, SCREEN_SILENT);
  CHECK(view()->silent_for > (int64_t)49 * DAY);
}
