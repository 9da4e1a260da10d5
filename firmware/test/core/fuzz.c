#include "fuzz.h"

#include "rig.h"
#include "text/cjk.h"

typedef struct {
  uint8_t bytes[1400];
  size_t length;
} sample_t;

static uint32_t state;

static size_t below(size_t limit) {
  state ^= state << 13;
  state ^= state >> 17;
  state ^= state << 5;
  return state % limit;
}

#define ONE_OF(array) (array)[below(COUNT_OF(array))]

static void insert(sample_t *sample, size_t at, const char *text) {
  size_t length = strlen(text);
  if (sample->length + length > sizeof sample->bytes) return;
  memmove(sample->bytes + at + length, sample->bytes + at, sample->length - at);
  memcpy(sample->bytes + at, text, length);
  sample->length += length;
}

static sample_t damaged(const void *bytes, size_t length) {
  static const char *const fragments[] = {
      "\"", "\\",   "\\u", "\\ud83d", "\\u0000",      "[", "{\"a\":", "}",        "-",  "1e99", "9",  ",",
      " ",  "null", "é",   "Ж",       "\xf0\x9f\x9a", "/", "%",       "\xcc\x81", "漢", "？",   "「", "\xe1\x85\xa1"};
  sample_t sample = {.length = length};
  memcpy(sample.bytes, bytes, length);
  for (size_t changes = below(4); changes > 0 && sample.length > 0; changes--) {
    size_t at = below(sample.length), kind = below(8);
    const char *fragment = ONE_OF(fragments);
    if (kind == 0)
      sample.length = at;
    else if (kind == 1)
      memmove(sample.bytes + at, sample.bytes + at + 1, --sample.length - at);
    else if (kind <= 3)
      sample.bytes[at] = (uint8_t)below(256);
    else
      for (size_t times = kind == 4 ? below(300) : 1; times > 0; times--) insert(&sample, at, fragment);
  }
  return sample;
}

static void fuzz_message(void) {
  static const char *const statuses[] = {"needs_attention", "failed", "completed", "working", "waiting"};
  char topic[64];
  snprintf(topic, sizeof topic, "agentbeacon/v1/sessions/MB16/codex/%d", (int)below(60));
  report_t report = {
      "s", ONE_OF(statuses), "Ångström-shop", "fix/checkout",
      .message = "The tests pass.\\nI moved the refund code into a module of its own. May I merge it, or not yet?"};
  report.age = (int)below(100000);
  report.deadline = (int)below(2) * 900;
  report.acknowledged = below(2);
  report.title = below(2) ? "修复 the 결제 checkout" : NULL;
  report.resets = (int)below(2) * (int)below(1000000);
  report.muted = (int)below(2) * 3600;
  const char *json = session_json(report);
  size_t kind = below(10);
  if (kind == 0) {
    strcpy(topic, "agentbeacon/v1/gateway");
    json = "{\"v\":1,\"online\":true,\"time\":\"2026-03-14T13:32:00.000Z\",\"quiet\":false,\"utcOffset\":-600}";
  } else if (kind == 1) {
    strcpy(topic, "agentbeacon/v1/summary");
    json = "{\"v\":1,\"counts\":{\"needs_attention\":2,\"working\":30},\"deliveryFailing\":true,"
           "\"mutedUntil\":\"2026-03-16T13:32:00.000Z\"}";
  } else if (kind <= 3) {
    json = "";
  }
  sample_t payload = damaged(json, strlen(json)), name = damaged(topic, strlen(topic));
  piece_t piece = {topic, strlen(topic), NULL, 0, 0, payload.length, below(4) == 0};
  if (below(8) == 0) {
    piece.topic = (const char *)name.bytes;
    piece.topic_length = name.length;
  }
  do {
    piece.data = (const char *)payload.bytes + piece.offset;
    piece.length = below(2) ? below(piece.total - piece.offset + 1) : piece.total - piece.offset;
    if (below(50) > 0) app_mqtt_received(&piece);
    piece.offset += piece.length;
  } while (piece.offset < piece.total);
}

static void check_screen(void) {
  const view_t *seen = view();
  for (int i = 0; i < seen->session_count; i++) {
    const session_t *session = seen->sessions[i];
    CHECK(i == 0 || seen->sessions[i - 1]->urgency.rank <= session->urgency.rank);
    CHECK(!strpbrk(session->key, "\"\\"));
    for (const char *at = session->message; *at;) {
      uint32_t code = text_next(&at);
      CHECK(font_glyph(&font_hero, code)->code == code || cjk_has(code));
    }
  }
}

static void fuzz_frame(void) {
  static const char *const commands[] = {
      "\x01\x04Home\x08password",
      "\x02",
      "\x03",
      "\x04",
      "\xa0",
      "\xa1\002pi\0048883\010mqtts-ca\001u\001t",
      "\xa2\0010\005bytes",
      "\xa2\0015\005bytes",
      "\xa3\013rotation=90\014brightness=5",
      "\xa4\0011",
      "\xa5",
      "\xa6\0011\005begin",
      "\xa6\0011\005pause",
      "\xa7\0011\0010\00230\036agentbeacon/v1/sessions/a/b/c\n",
      "\xa7\0011\0010\0041339\005bytes",
      "\xa7\0011\0015\0019\004\n{}\n",
  };
  const char *valid = ONE_OF(commands);
  sample_t strings = damaged(valid + 1, strlen(valid + 1));
  // Put the damaged strings in a valid frame. Otherwise nothing would get past the checksum.
  uint8_t data[255] = {(uint8_t)valid[0], (uint8_t)(strings.length % 254)};
  memcpy(data + 2, strings.bytes, data[1]);
  send_frame(data, 2u + data[1]);
  if (below(20) == 0) {
    sample_t noise = damaged("IMPROV\x01\x03\x02\x02\x00\xe5", 12);
    app_serial_received(noise.bytes, noise.length);
  }
  answers();
}

static void fuzz_settings(const sample_t *valid) {
  sample_t sample = damaged(valid->bytes, valid->length);
  store_with_hash(sample.bytes, sample.length);
  settings_t settings, again;
  settings_decode(&settings, boards, rig.flash, rig.flash_length);
  uint8_t bytes[SETTINGS_MAX_BYTES];
  CHECK(settings_decode(&again, boards, bytes, settings_encode(&settings, boards, bytes)));
  CHECK_TEXT(again.broker.token, settings.broker.token);
}

#define ROUNDS_PER_BOOT 400

void fuzz(uint32_t seed, int rounds) {
  state = seed * 2654435761u | 1;
  for (int done = 0; done < rounds; done += ROUNDS_PER_BOOT) {
    const char *board = boards[below(board_count)].name;
    boot_provisioned(board, (int)below(4));
    sample_t stored = {.length = rig.flash_length - 4};
    memcpy(stored.bytes, rig.flash, stored.length);
    come_online();
    for (int i = 0; i < ROUNDS_PER_BOOT; i++) {
      fuzz_message();
      if (i % 40 == 0) check_screen();
      if (i % 200 == 199) hold();
    }
    // Whatever came before, the oldest question has the card.
    heartbeat();
    publish("agentbeacon/v1/sessions/a/b/c",
            "{\"v\":1,\"status\":\"needs_attention\",\"rank\":0,\"episode\":0,\"since\":\"1970-01-01T00:00:00Z\","
            "\"project\":\"oldest\"}",
            false);
    skip(21 * SECOND);
    CHECK_TEXT(shown(), "oldest");

    for (int i = 0; i < ROUNDS_PER_BOOT; i++) {
      fuzz_frame();
      if (i % 40 == 0) skip(SECOND);
      fuzz_settings(&stored);
    }
    skip(SECOND);
    CHECK(strstr(COMMAND(3, NULL), "AgentBeacon"));
  }
}

TEST("damaged messages, frames and settings do no harm") {
  fuzz(1, 4000);
}
