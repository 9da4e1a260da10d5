// MQTT messages as they arrive, both valid and damaged.
#include "rig.h"

#define TOPIC "agentbeacon/v1/sessions/MB16/codex/s"

static const char *question(void) {
  return session_json((report_t){"s", "needs_attention", "shop", .episode = 7});
}

// The JSON of question(), with the first `old` replaced by `new`.
static const char *question_with(const char *old, const char *new) {
  static char json[4000];
  const char *whole = question(), *at = strstr(whole, old);
  CHECK(at);
  snprintf(json, sizeof json, "%.*s%s%s", (int)(at - whole), whole, new, at + strlen(old));
  return json;
}

static void send_in_pieces(const char *json, size_t size) {
  for (size_t at = 0, total = strlen(json); at < total; at += size)
    app_mqtt_received(&(piece_t){at ? NULL : TOPIC, at ? 0 : strlen(TOPIC), json + at,
                                 total - at < size ? total - at : size, at, total, false});
}

static const char *repeated(const char *before, char filler, size_t count, const char *after) {
  static char text[3000];
  size_t length = strlen(strcpy(text, before));
  memset(text + length, filler, count);
  strcpy(text + length + count, after);
  return text;
}

TEST("a message in pieces of any size reads the same") {
  boot_online("t-display");
  for (size_t size = 1; size < 400; size += 57) {
    send_in_pieces(question(), size);
    CHECK_TEXT(shown(), "shop");
    clear_session("s");
  }
  CHECK_INT(view()->skipped, 0);
}

TEST("a payload of exactly the limit is read, and one byte more is skipped once") {
  boot_online("t-display");
  size_t room = CONTRACT_PAYLOAD_BYTES - strlen(question());
  send_in_pieces(question_with("{", repeated("{", ' ', room + 1, "")), 100);
  CHECK_TEXT(shown(), "");
  send_in_pieces(question_with("{", repeated("{", ' ', room, "")), 100);
  CHECK_TEXT(shown(), "shop");
  CHECK_INT(view()->skipped, 1);
}

TEST("a message that is cut short does not spoil the next") {
  boot_online("t-display");
  app_mqtt_received(&(piece_t){TOPIC, strlen(TOPIC), question(), 50, 0, 300, false});
  send_in_pieces(question(), 100);
  CHECK_TEXT(shown(), "shop");
}

TEST("a malformed payload is skipped and counted, and the question that it would replace stays") {
  const char *damage[][2] = {
      {"}", ""},
      {"}", "} trailing"},
      {"{", "[{"},
      {"\"v\":1", "\"v\":\"1\""},
      {"\"v\":1", "\"v\":0"},
      {"needs_attention", "sleeping"},
      {"\"rank\":0", "\"rank\":-1"},
      {"\"rank\":0", "\"rank\":1e999"},
      {"\"episode\":7", "\"episode\":null"},
      {"\"since\":\"2026-03", "\"since\":\"2026-13"},
  };
  boot_online("t-display");
  publish(TOPIC, question(), false);
  for (size_t i = 0; i < COUNT_OF(damage); i++) {
    publish(TOPIC, question_with(damage[i][0], damage[i][1]), false);
    CHECK_INT(view()->skipped, i + 1);
    CHECK_TEXT(shown(), "shop");
  }
}

TEST("deep nesting is skipped, but brackets in a message are only text") {
  boot_online("t-display");
  publish(TOPIC, repeated("", '[', 1000, ""), false);
  CHECK(strstr(rig.log, "nested too deeply"));
  REPORT("s", "needs_attention", "shop", .message = "\\\"[[[[[[[[[[[[{{{{{{{{");
  CHECK_TEXT(shown(), "shop");
  CHECK_INT(view()->skipped, 1);
}

TEST("a payload of more values than the parser has room for is skipped, and the next is read") {
  boot_online("t-display");
  char many[700] = "{\"x\":[";
  for (int i = 0; i < 300; i++) strcat(many, "0,");
  publish(TOPIC, question_with("{", strcat(many, "0],")), false);
  CHECK(strstr(rig.log, "too large"));
  publish(TOPIC, question(), false);
  CHECK_TEXT(shown(), "shop");
}

TEST("a newer version is skipped with advice, the header still counts it, and a new field is ignored") {
  boot_online("t-display");
  publish(TOPIC, question_with("\"v\":1", "\"v\":2"), false);
  publish_summary(1, 0, false);
  CHECK(strstr(rig.log, "update this display"));
  CHECK_TEXT(shown(), "");
  CHECK_INT(view()->counts[STATUS_NEEDS_ATTENTION], 1);
  publish(TOPIC, question_with("{", "{\"cost\":{\"tokens\":[1,2]},"), false);
  CHECK_TEXT(shown(), "shop");
}

TEST("half an emoji or a NUL in a message does not hide the question") {
  boot_online("t-display");
  REPORT("s", "needs_attention", "shop", .message = "a\\ud83d b\\u0000c \\\\ud83d");
  CHECK_TEXT(view()->sessions[0]->message, "a\xef\xbf\xbd b c \\ud83d");
}

TEST("a topic that could break out of an acknowledgement is skipped") {
  boot_online("t-display");
  publish("agentbeacon/v1/sessions/a/b/c\",\"all\":true,\"x\":\"", question(), false);
  publish("agentbeacon/v1/sessions/a/b", question(), false);
  publish(repeated("agentbeacon/v1/sessions/a/b/", 'c', 400, ""), question(), false);
  CHECK_TEXT(shown(), "");
  CHECK_INT(view()->skipped, 3);
}

TEST("the longest key and an episode past 32 bits are acknowledged whole") {
  boot_online("t-display");
  char topic[400];
  strcpy(topic, repeated("agentbeacon/v1/sessions/a/b/", 'c', CONTRACT_KEY_BYTES - 4, ""));
  publish(topic, question_with("\"episode\":7", "\"episode\":9007199254740991"), false);
  press();
  CHECK_TEXT(rig.published,
             repeated("{\"key\":\"a:b:", 'c', CONTRACT_KEY_BYTES - 4, "\",\"episode\":9007199254740991}"));
}

#ifdef __SANITIZE_ADDRESS__
int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t), void (*)(const volatile void *));
static int allocations;

static void on_allocation(const volatile void *block, size_t size) {
  (void)block, (void)size;
  allocations++;
}

static void on_free(const volatile void *block) {
  (void)block;
}

TEST("reading and drawing take nothing from the heap") {
  boot_online("t-display");
  const char *json = question();
  CHECK(__sanitizer_install_malloc_and_free_hooks(on_allocation, on_free));
  publish(TOPIC, json, false);
  CHECK_TEXT(shown(), "shop");
  CHECK_INT(allocations, 0);
}
#endif
