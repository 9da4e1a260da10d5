#pragma once

#include <stdint.h>

// Feeds damaged messages, frames and stored settings to the whole core. The same seed gives the same run everywhere.
void fuzz(uint32_t seed, int rounds);
