// Time. The platform's 32-bit millisecond counter wraps every 49 days. It is extended to 64 bits here, and every timer
// in the core uses that value, so no other code has to handle the wrap.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef int64_t uptime_t;  // milliseconds since start-up
typedef int64_t instant_t; // milliseconds since 1970, UTC

#define SECOND 1000
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

typedef struct {
  uint32_t counter;
  uptime_t now;
} uptime_clock_t;

static inline void uptime_advance(uptime_clock_t *clock, uint32_t counter) {
  clock->now += (uint32_t)(counter - clock->counter);
  clock->counter = counter;
}

// Reads 2026-01-02T03:04:05Z, with or without a fraction of a second.
bool instant_parse(const char *text, instant_t *instant);

typedef struct {
  char text[24];
} label_t;

// A duration always has its unit and never a colon, so that it cannot be read as a time of day.
label_t label_elapsed(int64_t milliseconds); // 42s, 5m, 2h 14m, 14h, 3d
label_t label_brief(int64_t milliseconds);   // the same without the minutes: 2h
label_t label_time_of_day(instant_t instant, int utc_offset_minutes);
// A time that is yet to come: 17:00 within a day, Tue 17:00 within a week, and beyond that "in 12d".
label_t label_future(instant_t instant, instant_t now, int utc_offset_minutes);
