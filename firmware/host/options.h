// The simulator's command line.
#pragma once

#include "base/board.h"
#include "base/platform.h"

typedef struct {
  const board_t *board;
  const char *mqtt, *serial, *settings, *screenshot;
  int rotation;
  bool headless;
} options_t;

options_t options_parse(int argc, char **argv);
broker_t options_broker(const char *url);
