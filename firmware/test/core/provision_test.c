// docs/serial-protocol.md, from the display's side.
#include "rig.h"

#include "base/hash.h"

enum { WIFI = 1, STATE, INFO, SCAN, STATUS = 0xa0, BROKER, AUTHORITY, DISPLAY, TEST_PATTERN, ERASE };

#define CHECK_STATUS(pair) CHECK(strstr(COMMAND(STATUS, NULL), "|" pair))

static const char *after_joining(fault_t fault) {
  answer_wifi(fault);
  skip(10);
  return answers();
}

TEST("the protocol's example is answered byte for byte, among log lines and in single bytes") {
  boot_blank("cyd");
  const uint8_t ask[] = "IMPIMPROV is a word\nIIMPROV\x01\x03\x02\x02\x00\xe5";
  for (size_t i = 0; i + 1 < sizeof ask; i++) app_serial_received(ask + i, 1);
  CHECK_INT(rig.serial_length, 13);
  CHECK(memcmp(rig.serial, "\nIMPROV\x01\x01\x01\x02\xe2\n", 13) == 0);
}

TEST("a blank display is set up, shows sessions, and still knows it all after a restart") {
  boot_blank("c6-lcd-147");
  CHECK_TEXT(COMMAND(INFO, NULL), "result 03|AgentBeacon|" FIRMWARE_VERSION "|ESP32-C6|c6-lcd-147; ");
  CHECK_TEXT(COMMAND(WIFI, "Café \"Zoë\"", "crème brûlée"), "state 3; ");
  CHECK_TEXT(after_joining(FAULT_NONE), "state 4; result 01; ");
  CHECK_TEXT(COMMAND(BROKER, "pi.local", "1883", "mqtt", "desk", "a-secret-token"), "result a1; ");
  CHECK_STATUS("link=connecting");
  answer_broker(FAULT_NONE);
  CHECK_STATUS("link=connected");

  reboot();
  come_online();
  REPORT("s", "working", "shop");
  CHECK_TEXT(shown(), "shop");
  CHECK_TEXT(rig.network.password, "crème brûlée");
  CHECK_TEXT(rig.broker.token, "a-secret-token");
  CHECK_TEXT(COMMAND(STATE, NULL), "state 4; result 02; ");
}

TEST("neither the log nor the status gives away the password or the token") {
  boot_online("cyd");
  app_mqtt_closed(FAULT_REFUSED);
  app_wifi_lost(FAULT_PASSWORD);
  const char *status = COMMAND(STATUS, NULL);
  CHECK(strstr(status, "ssid=Home") && strstr(rig.log, "Home"));
  CHECK(!strstr(status, "horse") && !strstr(status, "secret") && !strstr(rig.log, "horse") &&
        !strstr(rig.log, "secret"));
}

TEST("a wrong password is refused with its cause, and the display returns to its old network") {
  boot_online("cyd");
  COMMAND(WIFI, "Other", "not this one");
  CHECK_TEXT(after_joining(FAULT_PASSWORD), "");
  CHECK_TEXT(after_joining(FAULT_PASSWORD), "error 3; state 2; ");
  CHECK_STATUS("rejected=wrong-password");
  answer_wifi(FAULT_NONE);
  CHECK_TEXT(rig.network.ssid, "Home");
}

TEST("a blank display that was given a wrong password says so on its screen") {
  boot_blank("t-display");
  COMMAND(WIFI, "Home", "not this one");
  after_joining(FAULT_PASSWORD);
  after_joining(FAULT_PASSWORD);
  CHECK_INT(view()->screen, SCREEN_WRONG_PASSWORD);
  CHECK_TEXT(view()->network, "Home");
}

TEST("a network that never answers is given up within 15 seconds") {
  boot_blank("t-display");
  COMMAND(WIFI, "Home", "");
  skip(10);
  skip(14900);
  CHECK_TEXT(answers(), "error 3; state 2; ");
  CHECK_STATUS("stored=none");
}

TEST("a scan lists each network once, without the hidden ones, and no join disturbs it") {
  boot_provisioned("cyd", 0);
  CHECK_TEXT(COMMAND(SCAN, NULL), "");
  skip(3 * SECOND);
  CHECK(!rig.joining);
  app_wifi_found("Home", -40, true);
  app_wifi_found("", -50, true);
  app_wifi_found("Home", -60, true);
  app_wifi_found("Guest", -70, false);
  app_wifi_scanned();
  CHECK_TEXT(answers(), "result 04|Home|-40|YES; result 04|Guest|-70|NO; result 04; ");
  skip(10);
  CHECK(rig.joining);
}

TEST("a value that is out of range changes nothing") {
  boot_online("cyd");
  uint32_t stored = hash_bytes(rig.flash, rig.flash_length);
  CHECK_TEXT(COMMAND(WIFI, "a name of thirty-three bytes, yes", ""), "error 1; ");
  CHECK_TEXT(COMMAND(WIFI, "Home"), "error 1; ");
  CHECK_TEXT(COMMAND(BROKER, "pi", "65536", "mqtt", "desk", "t"), "error 1; ");
  CHECK_TEXT(COMMAND(BROKER, "pi", "1883", "ws", "desk", "t"), "error 1; ");
  CHECK_TEXT(COMMAND(BROKER, "pi", "8883", "mqtts-ca", "desk", "t"), "error 1; ");
  CHECK_TEXT(COMMAND(AUTHORITY, "5", "a gap"), "error 1; ");
  CHECK_TEXT(COMMAND(DISPLAY, "rotation=90", "brightness=0"), "error 1; ");
  CHECK_TEXT(COMMAND(DISPLAY, "rotation=45"), "error 1; ");
  CHECK_TEXT(COMMAND(0x77, NULL), "error 2; ");
  CHECK_INT(hash_bytes(rig.flash, rig.flash_length), stored);
  CHECK_STATUS("link=connected|rotation=0");
}

TEST("a damaged frame is answered with an error, and a stalled one is dropped") {
  boot_blank("t-display");
  app_serial_received((const uint8_t *)"IMPROV\x01\x03\x02\x02\x00\x00", 12);
  CHECK_TEXT(answers(), "error 1; ");
  app_serial_received((const uint8_t *)"IMPROV\x01\x03\xf0", 9);
  skip(500);
  CHECK_TEXT(COMMAND(STATE, NULL), "state 2; ");
}

TEST("flash that cannot be written is reported, and the old settings stand") {
  boot_online("cyd");
  rig.flash_broken = true;
  CHECK_TEXT(COMMAND(BROKER, "other", "1883", "mqtt", "desk", "t"), "error 255; ");
  CHECK_STATUS("link=connected");
}

TEST("a private authority arrives in pieces, which may repeat, and outlives a restart") {
  boot_online("cyd");
  COMMAND(AUTHORITY, "0", "first ");
  COMMAND(AUTHORITY, "6", "second");
  COMMAND(AUTHORITY, "6", "second");
  CHECK_TEXT(COMMAND(BROKER, "pi", "8883", "mqtts-ca", "desk", "t"), "result a1; ");
  reboot();
  come_online();
  CHECK(rig.broker.tls && rig.broker.authority.length == 12 && !memcmp(rig.broker.authority.der, "first second", 12));
}

TEST("a new broker does not inherit the old one's sessions or its connection") {
  boot_online("cyd");
  REPORT("s", "needs_attention", "shop");
  COMMAND(BROKER, "other", "1883", "mqtt", "desk", "t");
  CHECK_STATUS("link=connecting");
  CHECK_INT(view()->screen, SCREEN_CONNECTING);
  answer_broker(FAULT_UNRESOLVED);
  CHECK_STATUS("link=unresolved");
}

TEST("the screen's settings apply at once and outlive a restart") {
  boot_online("cyd");
  COMMAND(DISPLAY, "rotation=90", "brightness=40");
  CHECK_INT(view()->width, 240);
  CHECK_INT(rig.backlight, 40);
  reboot();
  CHECK_STATUS("rotation=90|order=bgr|invert=0|brightness=40");
}

TEST("a press ends the test pattern, and does not acknowledge the card under it") {
  boot_online("cyd");
  REPORT("s", "needs_attention", "shop");
  COMMAND(TEST_PATTERN, "1");
  CHECK_INT(view()->screen, SCREEN_TEST_PATTERN);
  press();
  CHECK_INT(view()->screen, SCREEN_CARD);
  CHECK_INT(rig.publications, 0);
}

TEST("erasing forgets everything") {
  boot_online("cyd");
  REPORT("s", "needs_attention", "shop");
  CHECK_TEXT(COMMAND(ERASE, NULL), "result a5; ");
  CHECK_INT(view()->screen, SCREEN_NOT_SET_UP);
  CHECK(!rig.client_id[0] && rig.led == 0);
  reboot();
  CHECK_STATUS("stored=none");
}

TEST("settings with any byte damaged are not used, and the log says what to do") {
  boot_provisioned("t-display", 0);
  for (size_t at = 0; at < rig.flash_length; at++) {
    settings_t settings;
    rig.flash[at] ^= 0x10;
    CHECK(!settings_decode(&settings, boards, rig.flash, rig.flash_length) && !settings.wifi.ssid[0]);
    rig.flash[at] ^= 0x10;
  }
  rig.flash_length--;
  reboot();
  CHECK_INT(view()->screen, SCREEN_NOT_SET_UP);
  CHECK(strstr(rig.log, "agentbeacon provision"));
}

TEST("settings stored by the first release still load, past a field from a later one") {
  boot_blank("t-display");
  const char stored[] = "ABS\x01"
                        "\x63\x02\x00??"
                        "\x01\x04\x00Home"
                        "\x0b\x01\x00\x28";
  store_with_hash((const uint8_t *)stored, sizeof stored - 1);
  reboot();
  CHECK_STATUS("ssid=Home");
  CHECK_STATUS("brightness=40");
}
