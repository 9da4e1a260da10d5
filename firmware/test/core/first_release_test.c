// What version 0.1.0 of the firmware stored, with every setting changed. These bytes are never remade.
#include "rig.h"

#include <stdlib.h>

static const char stored[] =
    "41425301010c00436166c3a920225a6fc3ab22020f006372c3a86d65206272c3bb6cc3a9650309003132372e302e302e31040200bf9f0501"
    "00010604006465736b070e00612d7365637265742d746f6b656e08010003090100000a0100010b0100280c78013082017430820119a00302"
    "0102021474ee414e9c7a59c613822c92e51b56796aca598d300a06082a8648ce3d040302300f310d300b06035504030c04686f6d65301e17"
    "0d3236313232393138343131325a170d3336313232363138343131325a300f310d300b06035504030c04686f6d653059301306072a8648ce"
    "3d020106082a8648ce3d030107034200040bcc63c0a80d5fd291b559bf04796781f96a6fc1dbecaa6dafbf8f01d0b39d1e223d605bb4a26b"
    "199c21e6cbd4547e15486e0a003f069eda1fa965a109b92196a3533051301d0603551d0e041604143505071ae677eb38f2b9241f8dd57256"
    "5a3b9ffa301f0603551d230418301680143505071ae677eb38f2b9241f8dd572565a3b9ffa300f0603551d130101ff040530030101ff300a"
    "06082a8648ce3d0403020349003046022100fbb2a60e0e266ebdba554a54c45f0b21b299a664c857e303e6b760403dfa8b6a02210096f8d1"
    "60ede72c1406ed18478dc42fa297adb374d8fcc520a12fbeb4a84a0dcd88ebe226";

static void check_settings(void) {
  reboot();
  come_online();
  CHECK_TEXT(rig.network.ssid, "Café \"Zoë\"");
  CHECK_TEXT(rig.network.password, "crème brûlée");
  CHECK_TEXT(rig.broker.host, "127.0.0.1");
  CHECK_TEXT(rig.broker.user, "desk");
  CHECK_TEXT(rig.broker.token, "a-secret-token");
  CHECK(rig.broker.port == 40895 && rig.broker.tls && rig.broker.authority.length == 376);
  CHECK(memcmp(rig.broker.authority.der, "\x30\x82\x01\x74", 4) == 0 && rig.broker.authority.der[375] == 0xcd);
  CHECK(strstr(COMMAND(0xa0, NULL), "|rotation=270|order=rgb|invert=1|brightness=40"));
}

TEST("all that the first release stored opens whole, also after a feed over USB and a new write") {
  boot_blank("cyd");
  for (const char *digits = stored; *digits; digits += 2)
    rig.flash[rig.flash_length++] = (uint8_t)strtol((char[]){digits[0], digits[1], '\0'}, NULL, 16);
  check_settings();
  tell_feed("begin");
  CHECK_TEXT(COMMAND(0xa3, "brightness=40"), "result a3; ");
  check_settings();
}
