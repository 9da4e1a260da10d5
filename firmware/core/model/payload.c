#include "model/payload.h"

#include "text/text.h"
#include <cJSON.h>
#include <string.h>

// cJSON recurses up to 1,000 levels, far more than a task's stack holds. The contract uses two.
#define DEEPEST 8
// About what the smallest card shows.
#define CARD_TEXT_BYTES 80
#define LARGEST_EXACT_INTEGER 9007199254740991.0

static const char *const status_names[] = STATUS_NAMES;

// cJSON allocates from this buffer, which is emptied before each parse. It holds some 70 JSON values; a session has up
// to 30.
static _Alignas(double) uint8_t arena[70 * sizeof(cJSON) + 2 * CONTRACT_PAYLOAD_BYTES];
static size_t arena_used;
static bool arena_exhausted;

static void *arena_take(size_t size) {
  size = (size + sizeof(double) - 1) / sizeof(double) * sizeof(double);
  if (size > sizeof arena - arena_used) {
    arena_exhausted = true;
    return NULL;
  }
  arena_used += size;
  return arena + arena_used - size;
}

static void arena_ignore_free(void *block) {
  (void)block;
}

static bool too_deep(const char *json) {
  int depth = 0;
  for (bool quoted = false; *json; json++) {
    if (quoted && *json == '\\' && json[1])
      json++;
    else if (*json == '"')
      quoted = !quoted;
    else if (!quoted)
      depth += (*json == '{' || *json == '[') - (*json == '}' || *json == ']');
    if (depth > DEEPEST) return true;
  }
  return false;
}

// JSON.stringify writes half of a surrogate pair as an escape, and cJSON refuses the whole document for it. It also
// ends a string at an escaped NUL. Both escapes are replaced, so that one odd character cannot hide a question.
static void mend_escapes(char *json) {
  for (; (json = strchr(json, '\\')) != NULL && json[1]; json += 2) {
    if (json[1] != 'u' || strspn(json + 2, "0123456789abcdefABCDEF") < 4) continue;
    if (strncmp(json + 2, "0000", 4) == 0) memcpy(json + 2, "0020", 4);
    // Replace every surrogate, paired or not. The fonts hold nothing above U+FFFF, so a valid pair loses nothing.
    if (strchr("dD", json[2]) && json[3] > '7') memcpy(json + 2, "fffd", 4);
  }
}

static const cJSON *member(const cJSON *object, const char *name) {
  return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : NULL;
}

static bool read_integer(const cJSON *object, const char *name, double least, double most, int64_t *value) {
  const cJSON *item = member(object, name);
  if (!cJSON_IsNumber(item) || !(item->valuedouble >= least && item->valuedouble <= most)) return false;
  *value = (int64_t)item->valuedouble;
  return true;
}

static const char *read_text(const cJSON *object, const char *name) {
  const char *text = cJSON_GetStringValue(member(object, name));
  return text ? text : "";
}

static bool read_flag(const cJSON *object, const char *name) {
  return cJSON_IsTrue(member(object, name));
}

// 0 if there is none.
static instant_t read_time(const cJSON *object, const char *name) {
  instant_t instant;
  return instant_parse(read_text(object, name), &instant) ? instant : 0;
}

static payload_result_t parse(const message_t *message, const cJSON **root) {
  static char json[sizeof message->payload];
  if (strlen(message->payload) != message->length) return PAYLOAD_MALFORMED;
  if (too_deep(message->payload)) return PAYLOAD_TOO_DEEP;
  memcpy(json, message->payload, message->length + 1);
  mend_escapes(json);

  arena_used = 0;
  arena_exhausted = false;
  cJSON_InitHooks(&(cJSON_Hooks){arena_take, arena_ignore_free});
  *root = cJSON_ParseWithOpts(json, NULL, true);
  if (arena_exhausted) return PAYLOAD_OVERSIZED;
  int64_t version;
  if (!read_integer(*root, FIELD_SESSION_V, CONTRACT_VERSION, LARGEST_EXACT_INTEGER, &version))
    return PAYLOAD_MALFORMED;
  return version > CONTRACT_VERSION ? PAYLOAD_NEWER : PAYLOAD_OK;
}

bool payload_key(const message_t *message, char key[CONTRACT_KEY_BYTES + 1]) {
  static const char allowed[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-%~/";
  const char *path = message->topic + strlen(TOPIC_SESSION_PREFIX);
  size_t length = strlen(path), parts = 1;
  for (size_t i = 0; i <= length; i++) {
    parts += path[i] == '/';
    key[i] = path[i] == '/' ? ':' : path[i];
  }
  return parts == 3 && strspn(path, allowed) == length;
}

// A work machine can be set to send no text. The card then shows the session's reason, in these words.
static const char *reason_in_words(const char *reason) {
  static const char *const words[][2] = {
      {"permission", "Asks for a permission"},      {"question", "Has a question"},
      {"deadline", "A wait ran past its deadline"}, {"wait_resolved", "Ready for the next step"},
      {"wait_failed", "What it waited for failed"}, {"error", "Stopped on an error"},
      {"no_verdict", "Ended without a result"},     {"abandoned_wait", "Ended with work still running"},
  };
  for (size_t i = 0; i < sizeof words / sizeof words[0]; i++)
    if (strcmp(reason, words[i][0]) == 0) return words[i][1];
  return "";
}

// When a long message ends in a question, keep the question. An agent sums up its work first, and the card has no room
// for both. The text of a permission dialog is always read from its start.
static void read_message(const cJSON *root, session_t *session) {
  const char *reason = read_text(root, FIELD_SESSION_REASON), *message = read_text(root, FIELD_SESSION_MESSAGE);
  const char *start = strcmp(reason, "permission") == 0 ? message : text_closing_question(message, CARD_TEXT_BYTES);
  size_t lead = start == message ? 0 : strlen(strcpy(session->message, "… "));
  text_clean(session->message + lead, sizeof session->message - lead, start);
  if (!session->message[0]) text_clean(session->message, sizeof session->message, reason_in_words(reason));
  const char *task = read_text(root, FIELD_SESSION_TASK);
  if (!session->message[0] && strcmp(task, read_text(root, FIELD_SESSION_TITLE)) != 0)
    text_clean(session->message, sizeof session->message, task);
}

static void read_texts(const cJSON *root, session_t *session) {
  text_clean(session->title, sizeof session->title, read_text(root, FIELD_SESSION_TITLE));
  // A title in a script that the fonts lack would be a row of boxes. The project then says more.
  if (!text_is_legible(session->title)) session->title[0] = '\0';
  text_clean(session->project, sizeof session->project, read_text(root, FIELD_SESSION_PROJECT));
  text_clean(session->branch, sizeof session->branch, read_text(root, FIELD_SESSION_BRANCH));
  text_clean(session->agent, sizeof session->agent, read_text(root, FIELD_SESSION_AGENT));
  text_clean(session->machine, sizeof session->machine, read_text(root, FIELD_SESSION_MACHINE));
  if (!session->project[0]) text_clean(session->project, sizeof session->project, session->agent);
  read_message(root, session);
}

payload_result_t payload_session(const message_t *message, session_t *session) {
  const cJSON *root;
  payload_result_t result = parse(message, &root);
  if (result != PAYLOAD_OK) return result;

  int status = 0;
  while (status < STATUS_COUNT && strcmp(status_names[status], read_text(root, FIELD_SESSION_STATUS)) != 0) status++;
  int64_t rank;
  if (status == STATUS_COUNT || !read_integer(root, FIELD_SESSION_RANK, 0, INT16_MAX, &rank) ||
      !read_integer(root, FIELD_SESSION_EPISODE, 0, LARGEST_EXACT_INTEGER, &session->urgency.episode) ||
      !instant_parse(read_text(root, FIELD_SESSION_SINCE), &session->urgency.since))
    return PAYLOAD_MALFORMED;
  session->status = (status_t)status;
  session->urgency.rank = (int)rank;
  session->acknowledged = read_flag(root, FIELD_SESSION_ACKNOWLEDGED);
  session->stale = read_flag(root, FIELD_SESSION_STALE);
  session->deadline = read_time(member(root, FIELD_SESSION_WAIT), FIELD_WAIT_DEADLINE);
  session->limited = cJSON_IsObject(member(root, FIELD_SESSION_LIMIT));
  session->limit_resets = read_time(member(root, FIELD_SESSION_LIMIT), FIELD_LIMIT_RESETS_AT);
  session->muted = read_time(root, FIELD_SESSION_MUTED_UNTIL) != 0;
  read_texts(root, session);
  return PAYLOAD_OK;
}

payload_result_t payload_summary(const message_t *message, summary_t *summary) {
  const cJSON *root;
  payload_result_t result = parse(message, &root);
  if (result != PAYLOAD_OK) return result;
  const cJSON *counts = member(root, FIELD_SUMMARY_COUNTS);
  if (!cJSON_IsObject(counts)) return PAYLOAD_MALFORMED;
  for (int status = 0; status < STATUS_COUNT; status++) {
    int64_t count;
    summary->counts[status] = read_integer(counts, status_names[status], 0, 1e6, &count) ? (int)count : 0;
  }
  summary->delivery_failing = read_flag(root, FIELD_SUMMARY_DELIVERY_FAILING);
  summary->muted_until = read_time(root, FIELD_SUMMARY_MUTED_UNTIL);
  return PAYLOAD_OK;
}

payload_result_t payload_heartbeat(const message_t *message, heartbeat_t *heartbeat) {
  const cJSON *root;
  payload_result_t result = parse(message, &root);
  if (result != PAYLOAD_OK) return result;
  if (!cJSON_IsBool(member(root, FIELD_GATEWAY_ONLINE)) ||
      !instant_parse(read_text(root, FIELD_GATEWAY_TIME), &heartbeat->time))
    return PAYLOAD_MALFORMED;
  int64_t offset;
  heartbeat->utc_offset = read_integer(root, FIELD_GATEWAY_UTC_OFFSET, -24 * 60, 24 * 60, &offset) ? (int)offset : 0;
  heartbeat->online = read_flag(root, FIELD_GATEWAY_ONLINE);
  heartbeat->quiet = read_flag(root, FIELD_GATEWAY_QUIET);
  return PAYLOAD_OK;
}
