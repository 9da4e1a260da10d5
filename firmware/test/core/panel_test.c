// What goes down the wire to the panel.
#include "rig.h"

static int most_sent_in_a_second(int seconds) {
  int most = 0;
  view();
  while (seconds-- > 0) {
    rig.panel.pixels_written = 0;
    skip(SECOND);
    most = max_int(most, (int)rig.panel.pixels_written);
  }
  return most;
}

TEST("ticking clocks redraw under a tenth of any screen") {
  for (size_t board = 0; board < board_count; board++) {
    boot_online(boards[board].name);
    int tenth = view()->width * view()->height / 10;
    // The worst case: in the seconds measured, the clock's minute changes, and then that of every age and countdown.
    skip(57 * SECOND);
    const char *ids[] = {"a", "b", "c", "d"};
    for (size_t i = 0; i < COUNT_OF(ids); i++) REPORT(ids[i], "waiting", "shop", "main", .age = 55, .deadline = 604);
    int sent = most_sent_in_a_second(8);
    CHECK(sent > 0 && sent < tenth);
    REPORT("q", "needs_attention", "shop", .age = 57);
    sent = most_sent_in_a_second(5);
    CHECK(sent > 0 && sent < tenth);
  }
}

TEST("a screen on which nothing changes is sent nothing") {
  boot_online("cyd");
  REPORT("s", "working", "shop", .age = 600);
  CHECK_INT(most_sent_in_a_second(5), 0);
}

TEST("a half turn shows the same picture upside down, also where the glass is off centre") {
  static picture_t upright;
  for (size_t board = 0; board < board_count; board++) {
    for (int turns = 0; turns < 2; turns++) {
      boot_provisioned(boards[board].name, turns);
      COMMAND(0xa4, "1");
      upright = *picture();
      COMMAND(0xa3, turns ? "rotation=270" : "rotation=180");
      const picture_t *turned = picture();
      for (int i = 0, last = upright.width * upright.height - 1; i <= last; i++)
        CHECK(memcmp(upright.rgb + 3 * i, turned->rgb + 3 * (last - i), 3) == 0);
    }
  }
}

TEST("a board revision with another colour order and inversion is put right by the settings") {
  boot_blank("cyd");
  uint32_t right = picture_hash();
  board_t revision = *board_named("cyd");
  revision.bgr = false;
  revision.inverted = true;
  rig.panel.board = &revision;
  CHECK(picture_hash() != right);
  COMMAND(0xa3, "order=rgb", "invert=1");
  CHECK_INT(picture_hash(), right);
}

TEST("the landscape commands are those that the boards' own libraries send") {
  boot_blank("cyd");
  CHECK_INT(rig.panel.access, 0x28);
  boot_blank("t-display");
  CHECK_INT(rig.panel.access, 0x60);
  CHECK(rig.panel.inverted);
  // The last strip of the first frame.
  CHECK_INT(rig.panel.first_x, 40);
  CHECK_INT(rig.panel.last_y, 53 + 135 - 1);
}
