// The frames of Improv serial. docs/serial-protocol.md is the specification.
#pragma once

#include "base/clock.h"
#include <stddef.h>

enum { IMPROV_STATE = 1, IMPROV_ERROR, IMPROV_COMMAND, IMPROV_RESULT };
enum { IMPROV_READY = 2, IMPROV_JOINING, IMPROV_JOINED };
enum { IMPROV_OK, IMPROV_INVALID, IMPROV_UNKNOWN, IMPROV_CANNOT_JOIN, IMPROV_NOT_STORED = 255 };

#define IMPROV_HEADER_BYTES 9
#define IMPROV_MOST_STRINGS 8

typedef struct {
  uint8_t frame[IMPROV_HEADER_BYTES + 255 + 1];
  size_t length;
  uptime_t last_byte_at;
} improv_reader_t;

typedef struct {
  const uint8_t *bytes;
  size_t length;
} improv_string_t;

typedef struct {
  uint8_t code;
  size_t count;
  improv_string_t strings[IMPROV_MOST_STRINGS]; // these point into the reader
} improv_command_t;

// True when the byte completes a valid command. For a damaged frame, this sends the error itself.
bool improv_read(improv_reader_t *reader, uint8_t byte, uptime_t now, improv_command_t *command);

void improv_send_state(uint8_t state);
void improv_send_error(uint8_t error);
void improv_send_result(uint8_t command, const char *const *strings, size_t count);
