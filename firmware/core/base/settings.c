#include "base/settings.h"

#include "base/hash.h"
#include "base/log.h"
#include <string.h>

static const uint8_t header[] = {'A', 'B', 'S', SETTINGS_FORMAT};
#define HASH_BYTES 4
#define FIELD_HEADER 3

typedef enum { TEXT, FLAG, BYTE, WORD, CERTIFICATE } kind_t;

typedef struct {
  uint8_t id; // stored in flash: never renumber or reuse one
  kind_t kind;
  size_t offset, size;
} field_t;

#define FIELD(id, kind, member)                                                                                        \
  { id, kind, offsetof(settings_t, member), sizeof(((settings_t *)0)->member) }

static const field_t fields[] = {
    FIELD(1, TEXT, wifi.ssid),      FIELD(2, TEXT, wifi.password),      FIELD(3, TEXT, broker.host),
    FIELD(4, WORD, broker.port),    FIELD(5, FLAG, broker.tls),         FIELD(6, TEXT, broker.user),
    FIELD(7, TEXT, broker.token),   FIELD(8, BYTE, look.quarter_turns), FIELD(9, FLAG, look.bgr),
    FIELD(10, FLAG, look.inverted), FIELD(11, BYTE, look.brightness),   FIELD(12, CERTIFICATE, broker.authority),
    FIELD(13, FLAG, over_usb),
};
#define FIELD_COUNT (sizeof fields / sizeof fields[0])

_Static_assert(sizeof header + sizeof(settings_t) + FIELD_HEADER * FIELD_COUNT + HASH_BYTES <= SETTINGS_MAX_BYTES,
               "the settings no longer fit their buffer");

void settings_defaults(settings_t *settings, const board_t *board) {
  memset(settings, 0, sizeof *settings);
  settings->look = (look_t){.bgr = board->bgr, .inverted = board->inverted, .brightness = board->brightness};
}

static size_t encode_value(const field_t *field, const settings_t *settings, uint8_t *out) {
  const uint8_t *value = (const uint8_t *)settings + field->offset;
  if (field->kind == WORD) {
    uint16_t word;
    memcpy(&word, value, sizeof word);
    out[0] = (uint8_t)word;
    out[1] = (uint8_t)(word >> 8);
    return 2;
  }
  if (field->kind == CERTIFICATE) {
    memcpy(out, settings->broker.authority.der, settings->broker.authority.length);
    return settings->broker.authority.length;
  }
  size_t length = field->kind == TEXT ? strlen((const char *)value) : 1;
  memcpy(out, value, length);
  return length;
}

static bool decode_value(const field_t *field, settings_t *settings, const uint8_t *in, size_t length) {
  if (field->kind == CERTIFICATE) {
    if (length > sizeof settings->broker.authority.der) return false;
    memcpy(settings->broker.authority.der, in, length);
    settings->broker.authority.length = (uint16_t)length;
    return true;
  }
  uint8_t *value = (uint8_t *)settings + field->offset;
  if (field->kind == TEXT ? length >= field->size : length != field->size) return false;
  if (field->kind == FLAG && in[0] > 1) return false;
  memset(value, 0, field->size);
  if (field->kind == WORD) {
    uint16_t word = (uint16_t)(in[0] | in[1] << 8);
    memcpy(value, &word, sizeof word);
  } else {
    memcpy(value, in, length);
  }
  return true;
}

size_t settings_encode(const settings_t *settings, const board_t *board, uint8_t bytes[SETTINGS_MAX_BYTES]) {
  settings_t defaults;
  settings_defaults(&defaults, board);
  memcpy(bytes, header, sizeof header);
  size_t at = sizeof header;
  for (const field_t *field = fields; field < fields + FIELD_COUNT; field++) {
    // Do not store a default. After flashing the image of another ESP32 board, that board's colour order then applies.
    if (!memcmp((const char *)settings + field->offset, (const char *)&defaults + field->offset, field->size)) continue;
    size_t length = encode_value(field, settings, bytes + at + FIELD_HEADER);
    bytes[at] = field->id;
    bytes[at + 1] = (uint8_t)length;
    bytes[at + 2] = (uint8_t)(length >> 8);
    at += FIELD_HEADER + length;
  }
  uint32_t hash = hash_bytes(bytes, at);
  for (int i = 0; i < HASH_BYTES; i++) bytes[at++] = (uint8_t)(hash >> 8 * i);
  return at;
}

static bool decode_fields(settings_t *settings, const uint8_t *bytes, size_t length) {
  if (length < sizeof header + HASH_BYTES || memcmp(bytes, header, sizeof header) != 0) return false;
  size_t end = length - HASH_BYTES;
  uint32_t hash = hash_bytes(bytes, end);
  for (size_t i = 0; i < HASH_BYTES; i++)
    if (bytes[end + i] != (uint8_t)(hash >> 8 * i)) return false;

  for (size_t at = sizeof header; at < end;) {
    uint8_t id = bytes[at];
    size_t size = (size_t)(bytes[at + 1] | bytes[at + 2] << 8);
    at += FIELD_HEADER;
    if (at + size > end) return false;
    for (const field_t *field = fields; field < fields + FIELD_COUNT; field++)
      if (field->id == id && !decode_value(field, settings, bytes + at, size)) return false;
    at += size;
  }
  return settings->look.quarter_turns < 4 && settings->look.brightness <= 100;
}

bool settings_decode(settings_t *settings, const board_t *board, const uint8_t *bytes, size_t length) {
  settings_defaults(settings, board);
  if (decode_fields(settings, bytes, length)) return true;
  settings_defaults(settings, board);
  return false;
}

void settings_load(settings_t *settings, const board_t *board) {
  uint8_t bytes[SETTINGS_MAX_BYTES];
  size_t length = platform_settings_load(bytes, sizeof bytes);
  if (!settings_decode(settings, board, bytes, length) && length > 0)
    log_line("The stored settings are damaged or from a newer firmware. Run `agentbeacon provision`.");
}

bool settings_save(const settings_t *settings, const board_t *board) {
  uint8_t bytes[SETTINGS_MAX_BYTES];
  if (platform_settings_save(bytes, settings_encode(settings, board, bytes))) return true;
  log_line("The settings could not be stored.");
  return false;
}
