#include "base/clock.h"

#include <stdio.h>
#include <string.h>

static bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

static int number_at(const char *text, int digits) {
  int value = 0;
  for (int i = 0; i < digits; i++) value = value * 10 + text[i] - '0';
  return value;
}

// Counts years from March, which puts the leap day last.
static int days_since_1970(int year, int month, int day) {
  if (month <= 2) {
    year--;
    month += 12;
  }
  return 365 * year + year / 4 - year / 100 + year / 400 + (153 * (month - 3) + 2) / 5 + day - 719469;
}

bool instant_parse(const char *text, instant_t *instant) {
  static const char shape[] = "0000-00-00T00:00:00";
  for (size_t i = 0; shape[i]; i++)
    if (shape[i] == '0' ? !is_digit(text[i]) : text[i] != shape[i]) return false;
  const char *rest = text + sizeof shape - 1;
  int milliseconds = 0;
  if (*rest == '.')
    for (int weight = 100; is_digit(*++rest); weight /= 10) milliseconds += (*rest - '0') * weight;
  if (strcmp(rest, "Z") != 0) return false;

  int year = number_at(text, 4), month = number_at(text + 5, 2), day = number_at(text + 8, 2);
  int hour = number_at(text + 11, 2), minute = number_at(text + 14, 2), second = number_at(text + 17, 2);
  if (year < 1970 || month < 1 || month > 12 || day < 1 || day > 31 || hour > 23 || minute > 59 || second > 60)
    return false;
  *instant = (int64_t)days_since_1970(year, month, day) * DAY + hour * HOUR + minute * MINUTE + second * SECOND;
  *instant += milliseconds;
  return true;
}

label_t label_elapsed(int64_t milliseconds) {
  label_t label;
  int64_t longest = (int64_t)999 * DAY;
  int seconds = (int)((milliseconds < 0 ? 0 : milliseconds > longest ? longest : milliseconds) / SECOND);
  int minutes = seconds / 60, hours = minutes / 60;
  if (seconds < 60)
    snprintf(label.text, sizeof label.text, "%ds", seconds);
  else if (minutes < 60)
    snprintf(label.text, sizeof label.text, "%dm", minutes);
  else if (hours < 10)
    snprintf(label.text, sizeof label.text, "%dh %02dm", hours, minutes % 60);
  else
    snprintf(label.text, sizeof label.text, hours < 48 ? "%dh" : "%dd", hours < 48 ? hours : hours / 24);
  return label;
}

label_t label_brief(int64_t milliseconds) {
  label_t label = label_elapsed(milliseconds);
  label.text[strcspn(label.text, " ")] = '\0';
  return label;
}

label_t label_time_of_day(instant_t instant, int utc_offset_minutes) {
  label_t label;
  int minutes = (int)((instant / MINUTE + utc_offset_minutes + 24 * 60) % (24 * 60));
  snprintf(label.text, sizeof label.text, "%02d:%02d", minutes / 60, minutes % 60);
  return label;
}

label_t label_future(instant_t instant, instant_t now, int utc_offset_minutes) {
  static const char *const weekdays[] = {"Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"}; // 1970 began on a Thursday
  label_t label, time = label_time_of_day(instant, utc_offset_minutes);
  if (instant - now < DAY) return time;
  // The longest mute is exactly a week. The extra minute allows for the display's clock being a little behind.
  if (instant - now > 7 * DAY + MINUTE)
    snprintf(label.text, sizeof label.text, "in %.8s", label_elapsed(instant - now).text);
  else
    snprintf(label.text, sizeof label.text, "%s %.5s", weekdays[(instant + utc_offset_minutes * MINUTE) / DAY % 7],
             time.text);
  return label;
}
