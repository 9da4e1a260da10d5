// Getting onto the network and the broker, and staying there.
#include "rig.h"

TEST("a blank display says so, and tries no network") {
  boot_blank("cyd");
  skip(MINUTE);
  CHECK_INT(view()->screen, SCREEN_NOT_SET_UP);
  CHECK_INT(rig.joins + rig.opens, 0);
}

TEST("one failed handshake is not called a wrong password, two are, and it keeps trying") {
  boot_provisioned("cyd", 0);
  answer_wifi(FAULT_PASSWORD);
  CHECK_INT(view()->screen, SCREEN_JOINING);
  answer_wifi(FAULT_PASSWORD);
  CHECK_INT(view()->screen, SCREEN_WRONG_PASSWORD);
  come_online();
  CHECK_INT(view()->screen, SCREEN_IDLE);
}

TEST("a token that is revoked replaces the sessions at once") {
  boot_online("cyd");
  REPORT("s", "working", "shop");
  app_mqtt_closed(FAULT_UNREACHABLE);
  answer_broker(FAULT_REFUSED);
  CHECK_INT(view()->screen, SCREEN_REFUSED);
}

TEST("a short drop keeps the sessions on screen, marks the drop, and takes no press") {
  boot_online("cyd");
  REPORT("s", "needs_attention", "shop");
  app_wifi_lost(FAULT_UNREACHABLE);
  CHECK(view()->screen == SCREEN_CARD && view()->reconnecting);
  press();
  CHECK_INT(rig.publications, 0);
}

static int wait_for_next_attempt(fault_t answer) {
  uint32_t from = rig.counter;
  answer_broker(answer);
  return (int)(rig.counter - from);
}

TEST("retries slow down to half a minute apart, and are quick again after a steady connection") {
  boot_provisioned("t-display", 0);
  answer_wifi(FAULT_NONE);
  answer_broker(FAULT_UNREACHABLE);
  const int longest[] = {500, 1000, 2000, 4000, 8000, 16000, 30000, 30000};
  for (size_t i = 0; i < COUNT_OF(longest); i++) {
    int waited = wait_for_next_attempt(FAULT_UNREACHABLE);
    CHECK(waited >= longest[i] * 3 / 4 && waited <= longest[i] + 50);
  }
  answer_broker(FAULT_NONE);
  skip(MINUTE);
  app_mqtt_closed(FAULT_UNREACHABLE);
  CHECK(wait_for_next_attempt(FAULT_NONE) <= 550);
}

TEST("a broker that accepts and at once hangs up is not hammered") {
  boot_provisioned("t-display", 0);
  answer_wifi(FAULT_NONE);
  int waited = 0;
  for (int i = 0; i < 6; i++) {
    waited = wait_for_next_attempt(FAULT_NONE);
    app_mqtt_closed(FAULT_UNREACHABLE);
  }
  CHECK(waited >= 6 * SECOND);
}

TEST("an attempt that gets no answer is given up, and its late answer is ignored") {
  boot_provisioned("cyd", 0);
  skip(21 * SECOND);
  CHECK(!rig.joining);
  app_wifi_joined();
  skip(SECOND);
  CHECK_INT(rig.joins, 2);
  CHECK_INT(rig.opens, 0);
  answer_wifi(FAULT_NONE);
  skip(10);
  skip(21 * SECOND);
  app_mqtt_connected();
  CHECK_INT(rig.subscriptions, 0);
  skip(SECOND);
  CHECK_INT(rig.opens, 2);
}

TEST("a subscription that got no answer is made again") {
  boot_provisioned("cyd", 0);
  answer_wifi(FAULT_NONE);
  answer_broker(FAULT_NONE);
  skip(MINUTE);
  CHECK_INT(rig.subscriptions, 2);
}
