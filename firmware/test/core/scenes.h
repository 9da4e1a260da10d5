#pragma once

// Plays every scene on every board. Writes each picture to `folder` as a PPM or, given NULL, prints its hash.
void scenes_play(const char *folder);
