// The feed over USB of docs/serial-protocol.md, from the display's side.
#include "rig.h"

enum { WIFI = 1, STATE, STATUS = 0xa0, BROKER, ERASE = 0xa5, FEED, PIECE };

#define WANTS_REPLAY "result a6|1|replay|40; "
#define CONTENT "result a6|1|ok|40; "

static void boot_with_card(void) {
  boot_blank("cyd");
  feed_over_usb();
  REPORT("s", "needs_attention", "shop", .episode = 7);
  CHECK_INT(view()->screen, SCREEN_CARD);
}

TEST("a display that never had Wi-Fi shows what comes over USB, and a press goes back") {
  boot_with_card();
  CHECK(!view()->reconnecting);
  press();
  CHECK_TEXT(answers(), "result a8|0|34|{\"key\":\"MB16:codex:s\",\"episode\":7}; ");
  CHECK_INT(rig.joins + rig.opens + rig.subscriptions + rig.publications, 0);
  clear_session("s");
  CHECK_INT(view()->screen, SCREEN_IDLE);
}

TEST("the longest topic and payload fit, and a press on the longest key comes in two pieces") {
  boot_with_card();
  char topic[400], payload[1026];
  snprintf(topic, sizeof topic, "agentbeacon/v1/sessions/%096d/%096d/%096d", 1, 2, 3);
  const char *json = session_json((report_t){"x", "needs_attention", "longest", .age = 99});
  snprintf(payload, sizeof payload, "%-1024.1024s", json);
  publish(topic, payload, false);
  CHECK_TEXT(shown(), "longest");
  press();
  const char *sent = answers();
  CHECK(strstr(sent, "result a8|0|312|{\"key\":\"000") && strstr(sent, "; result a8|200|312|2:000"));

  // One byte more is skipped, whether or not it fits beside its topic.
  strcat(payload, " ");
  publish(topic, payload, false);
  publish("agentbeacon/v1/sessions/a/b/c", payload, false);
  CHECK_INT(view()->skipped, 2);
}

TEST("the display greys ten seconds after the feed stops, or at once when told, and catches up later") {
  boot_with_card();
  skip(9 * SECOND);
  CHECK_TEXT(tell_feed("alive"), CONTENT);
  skip(9 * SECOND);
  CHECK_INT(view()->screen, SCREEN_CARD);
  skip(SECOND);
  CHECK_INT(view()->screen, SCREEN_SILENT);
  CHECK_TEXT(shown(), "shop");

  // A computer that wakes may finish what it was sending. That is hours old, so it must not count as live.
  heartbeat();
  CHECK_TEXT(tell_feed("alive"), WANTS_REPLAY);
  heartbeat();
  run_for(SECOND);
  CHECK_INT(view()->screen, SCREEN_SILENT);
  feed_over_usb();
  CHECK_INT(view()->screen, SCREEN_IDLE);
  tell_feed("end");
  CHECK_INT(view()->screen, SCREEN_SILENT);
}

TEST("a computer that has lost its gateway is a dropped connection, and the display greys after 90 seconds") {
  boot_with_card();
  tell_feed("pause");
  CHECK(view()->screen == SCREEN_CARD && view()->reconnecting);
  press();
  CHECK_TEXT(answers(), "");
  pause_feed_for(90 * SECOND);
  CHECK_INT(view()->screen, SCREEN_SILENT);
}

TEST("after a restart a display without Wi-Fi asks for the feed, until it is erased") {
  boot_with_card();
  reboot();
  CHECK_INT(view()->screen, SCREEN_AWAITING_USB);
  const char *status = COMMAND(STATUS, NULL);
  CHECK(strstr(status, "|stored=none") && strstr(status, "|usb=1"));
  CHECK_TEXT(tell_feed("alive"), WANTS_REPLAY);
  CHECK_INT(view()->screen, SCREEN_CONNECTING);
  COMMAND(ERASE, NULL);
  CHECK_INT(view()->screen, SCREEN_NOT_SET_UP);
}

TEST("Wi-Fi that fails, a refused token or flash that cannot be written do not hide the feed") {
  boot_blank("cyd");
  COMMAND(WIFI, "Office", "not this one");
  answer_wifi(FAULT_PASSWORD);
  answer_wifi(FAULT_PASSWORD);
  CHECK_INT(view()->screen, SCREEN_WRONG_PASSWORD);
  rig.flash_broken = true;
  feed_over_usb();
  CHECK_INT(view()->screen, SCREEN_IDLE);

  boot_provisioned("cyd", 0);
  answer_wifi(FAULT_NONE);
  answer_broker(FAULT_REFUSED);
  feed_over_usb();
  CHECK_INT(view()->screen, SCREEN_IDLE);
}

TEST("USB takes the place of Wi-Fi only while it feeds") {
  boot_online("cyd");
  REPORT("w", "working", "by-wifi");
  tell_feed("pause");
  CHECK_TEXT(shown(), "by-wifi");
  CHECK(!view()->reconnecting);

  feed_over_usb();
  REPORT("u", "needs_attention", "by-usb");
  rig.over_usb = false;
  REPORT("w", "needs_attention", "by-wifi", .age = 99);
  app_mqtt_closed(FAULT_UNREACHABLE);
  answer_broker(FAULT_NONE);
  CHECK_TEXT(shown(), "by-usb");
  press();
  CHECK(rig.publications == 0 && rig.subscriptions == 1);

  skip(10 * SECOND);
  CHECK_INT(rig.subscriptions, 2);
  replay_working(1, 1);
  CHECK_TEXT(shown(), "1");
}

TEST("a display that is fed can be given Wi-Fi and a broker") {
  boot_with_card();
  CHECK_TEXT(COMMAND(WIFI, "Home", "correct horse"), "state 3; ");
  answer_wifi(FAULT_NONE);
  CHECK_TEXT(shown(), "shop");
  CHECK_TEXT(answers(), "state 4; result 01; ");
  CHECK_TEXT(COMMAND(BROKER, "pi", "1883", "mqtt", "desk", "t"), "result a1; ");
  CHECK_TEXT(tell_feed("alive"), WANTS_REPLAY);
  answer_broker(FAULT_NONE);
  rig.over_usb = false;
  replay_working(1, 1);
  CHECK_TEXT(shown(), "1");
}

TEST("a display that had no room for a session asks for a replay once it has") {
  boot_blank("cyd");
  feed_over_usb();
  replay_working(0, 41);
  CHECK_INT(view()->counts[STATUS_WORKING], 41);
  clear_session("0");
  skip(9 * SECOND);
  CHECK_TEXT(tell_feed("alive"), CONTENT);
  skip(SECOND);
  CHECK_TEXT(tell_feed("alive"), WANTS_REPLAY);
  CHECK_TEXT(tell_feed("begin"), CONTENT);
}

TEST("a piece may repeat, but may not leave a gap or run past its message") {
  boot_with_card();
  CHECK_TEXT(COMMAND(PIECE, "1", "0", "37", "agentbeacon/v1/"), "result a7|1; ");
  CHECK_TEXT(COMMAND(PIECE, "2", "15", "37", "sessions/"), "result a7|2; ");
  CHECK_TEXT(COMMAND(PIECE, "2", "15", "37", "sessions/"), "result a7|2; ");
  CHECK_TEXT(COMMAND(PIECE, "3", "25", "37", "B16/codex/s\n"), "error 1; ");
  CHECK_TEXT(COMMAND(PIECE, "3", "24", "37", "MB16/codex/s\n "), "error 1; ");
  CHECK_TEXT(COMMAND(PIECE, "3", "24"), "error 1; ");
  CHECK_TEXT(tell_feed("stop"), "error 1; ");
  CHECK_TEXT(shown(), "shop");
  CHECK_TEXT(COMMAND(PIECE, "3", "24", "37", "MB16/codex/s\n"), "result a7|3; ");
  CHECK_INT(view()->screen, SCREEN_IDLE);
}
