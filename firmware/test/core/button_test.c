// The button, the backlight and the LED.
#include "rig.h"

TEST("a press acknowledges the episode on screen, and the card stays until the gateway agrees") {
  boot_online("cyd");
  REPORT("s1", "needs_attention", "shop", .episode = 812);
  press();
  CHECK_TEXT(rig.published, "{\"key\":\"MB16:codex:s1\",\"episode\":812}");
  CHECK_INT(view()->screen, SCREEN_CARD);
  REPORT("s1", "needs_attention", "shop", .episode = 812, .acknowledged = true);
  CHECK_INT(view()->screen, SCREEN_LIST);
}

TEST("a question that arrives under the finger is not acknowledged") {
  boot_online("cyd");
  REPORT("s", "needs_attention", "shop", .episode = 1);
  view();
  rig.pressed = true;
  run_for(100);
  REPORT("s", "needs_attention", "shop", .episode = 2);
  run_for(200);
  rig.pressed = false;
  run_for(100);
  CHECK_TEXT(rig.published, "{\"key\":\"MB16:codex:s\",\"episode\":1}");
}

TEST("a double tap does not acknowledge the next card unread") {
  boot_online("cyd");
  REPORT("a", "needs_attention", "a", .age = 9);
  REPORT("b", "needs_attention", "b");
  press();
  clear_session("a");
  press();
  CHECK_INT(rig.publications, 1);
  skip(SECOND);
  press();
  CHECK(strstr(rig.published, "codex:b"));
}

TEST("noise on the pin is no press") {
  boot_online("cyd");
  REPORT("s", "needs_attention", "shop");
  view();
  for (int i = 0; i < 20; i++) {
    rig.pressed = !rig.pressed;
    run_for(20);
  }
  run_for(100);
  CHECK_INT(rig.publications, 0);
}

TEST("in the list a press acknowledges a finished session, and never a busy one") {
  boot_online("cyd");
  REPORT("busy", "working", "busy");
  press();
  CHECK_INT(rig.publications, 0);
  REPORT("done", "completed", "done");
  press();
  CHECK(strstr(rig.published, "codex:done"));
}

TEST("a long press goes through the cards and the list, and acknowledges nothing") {
  boot_online("t-display");
  REPORT("q", "needs_attention", "asks");
  REPORT("f", "failed", "broken");
  replay_working(0, 3);
  const char *pages[] = {"broken", "0 1", "2", "asks"};
  for (size_t i = 0; i < COUNT_OF(pages); i++) {
    hold();
    CHECK_TEXT(shown(), pages[i]);
  }
  CHECK_INT(rig.publications, 0);
}

TEST("a turned page gives way to a new question, and in time to an old one") {
  boot_online("t-display");
  replay_working(0, 3);
  hold();
  REPORT("q", "needs_attention", "asks");
  CHECK_TEXT(shown(), "asks");
  hold();
  CHECK_TEXT(shown(), "0 1");
  skip(20 * SECOND);
  CHECK_TEXT(shown(), "asks");
}

TEST("the backlight dims when nothing happens, and a question keeps it bright for hours") {
  boot_online("cyd");
  REPORT("s", "working", "shop", .episode = 1);
  view();
  CHECK_INT(rig.backlight, 100);
  stay_online_for(3 * MINUTE);
  REPORT("s", "working", "shop", .episode = 1);
  view();
  CHECK_INT(rig.backlight, 25);
  REPORT("s", "needs_attention", "shop", .episode = 2);
  stay_online_for(HOUR);
  view();
  CHECK_INT(rig.backlight, 100);
  CHECK_INT(rig.led, 0xffb020);
}

TEST("in quiet hours it stays dark, and the first press only lights it") {
  boot_online("cyd");
  rig.quiet = true;
  heartbeat();
  REPORT("s", "needs_attention", "shop");
  view();
  CHECK_INT(rig.backlight + (int)rig.led, 0);
  press();
  CHECK_INT(rig.backlight, 100);
  CHECK_INT(rig.publications, 0);
  press();
  CHECK_INT(rig.publications, 1);
  stay_online_for(MINUTE);
  view();
  CHECK_INT(rig.backlight, 0);
}

TEST("a gateway that dies in quiet hours does not leave the screen dark") {
  boot_online("cyd");
  rig.quiet = true;
  heartbeat();
  skip(2 * MINUTE);
  CHECK_INT(view()->screen, SCREEN_SILENT);
  CHECK(rig.backlight > 0);
}
