#include "provision/improv.h"

#include "base/platform.h"
#include <string.h>

#define STALL_MS 500

static const uint8_t start[] = {'I', 'M', 'P', 'R', 'O', 'V', 1};
enum { TYPE_AT = sizeof start, LENGTH_AT };

static uint8_t checksum(const uint8_t *bytes, size_t length) {
  unsigned sum = 0;
  while (length--) sum += *bytes++;
  return (uint8_t)sum;
}

static bool split_command(const uint8_t *data, size_t length, improv_command_t *command) {
  if (length < 2 || data[1] != length - 2) return false;
  *command = (improv_command_t){.code = data[0]};
  for (size_t at = 2; at < length; at += 1u + data[at]) {
    if (at + 1 + data[at] > length || command->count == IMPROV_MOST_STRINGS) return false;
    command->strings[command->count++] = (improv_string_t){data + at + 1, data[at]};
  }
  return true;
}

bool improv_read(improv_reader_t *reader, uint8_t byte, uptime_t now, improv_command_t *command) {
  if (now - reader->last_byte_at >= STALL_MS) reader->length = 0;
  reader->last_byte_at = now;
  if (reader->length < sizeof start && byte != start[reader->length]) {
    reader->length = 0;
    if (byte != start[0]) return false;
  }
  reader->frame[reader->length++] = byte;
  size_t length = reader->frame[LENGTH_AT];
  if (reader->length <= IMPROV_HEADER_BYTES + length) return false;

  reader->length = 0;
  // Ignore all but commands. A port that echoes hands our own frames back, and answering them would loop for ever.
  if (reader->frame[TYPE_AT] != IMPROV_COMMAND) return false;
  if (byte == checksum(reader->frame, IMPROV_HEADER_BYTES + length) &&
      split_command(reader->frame + IMPROV_HEADER_BYTES, length, command))
    return true;
  improv_send_error(IMPROV_INVALID);
  return false;
}

static void send(uint8_t type, const uint8_t *data, size_t length) {
  uint8_t line[1 + IMPROV_HEADER_BYTES + 255 + 2] = {'\n'};
  uint8_t *frame = line + 1;
  memcpy(frame, start, sizeof start);
  frame[TYPE_AT] = type;
  frame[LENGTH_AT] = (uint8_t)length;
  memcpy(frame + IMPROV_HEADER_BYTES, data, length);
  size_t end = IMPROV_HEADER_BYTES + length;
  frame[end] = checksum(frame, end);
  frame[end + 1] = '\n';
  platform_serial_write(line, end + 3);
}

void improv_send_state(uint8_t state) {
  send(IMPROV_STATE, &state, 1);
}

void improv_send_error(uint8_t error) {
  send(IMPROV_ERROR, &error, 1);
}

void improv_send_result(uint8_t command, const char *const *strings, size_t count) {
  uint8_t data[255] = {command};
  size_t at = 2;
  for (size_t i = 0; i < count; i++) {
    size_t length = strlen(strings[i]);
    if (at + 1 + length > sizeof data) break;
    data[at++] = (uint8_t)length;
    memcpy(data + at, strings[i], length);
    at += length;
  }
  data[1] = (uint8_t)(at - 2);
  send(IMPROV_RESULT, data, at);
}
