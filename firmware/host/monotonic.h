// The simulator's millisecond counter. It never steps back, and it wraps at 32 bits like the ESP32's.
#pragma once

#include <stdint.h>

uint32_t sim_milliseconds(void);
