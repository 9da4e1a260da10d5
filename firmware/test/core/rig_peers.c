// What the gateway and a provisioning client send. It is written from the specifications, without the core's constants,
// so that a wrong constant fails a test.
#include "rig.h"

#include <time.h>

typedef struct {
  char text[1100];
} json_t;

static json_t quoted(const char *text) {
  json_t json = {"null"};
  if (text) snprintf(json.text, sizeof json.text, "\"%s\"", text);
  return json;
}

static json_t iso(instant_t instant) {
  json_t json;
  time_t seconds = (time_t)(instant / SECOND);
  size_t length = strftime(json.text, sizeof json.text, "\"%Y-%m-%dT%H:%M:%S", gmtime(&seconds));
  snprintf(json.text + length, sizeof json.text - length, ".%03dZ\"", (int)(instant % SECOND));
  return json;
}

static const char *truth(bool value) {
  return value ? "true" : "false";
}

const char *session_json(report_t report) {
  static const char *const ranks[] = {"needs_attention", "failed", "completed", "working", "waiting"};
  static char json[10000];
  int rank = 0;
  while (rank < 5 && (report.acknowledged || report.stale || strcmp(ranks[rank], report.status) != 0)) rank++;
  instant_t now = rig.time / SECOND * SECOND;
  json_t wait = {"null"}, since = iso(now - (instant_t)report.age * SECOND);
  if (report.deadline)
    snprintf(wait.text, sizeof wait.text, "{\"id\":\"w\",\"deadline\":%.40s,\"next\":\"Check\"}",
             iso(now + (instant_t)report.deadline * SECOND).text);
  snprintf(json, sizeof json,
           "{\"v\":1,\"key\":\"MB16:codex:%s\",\"machine\":\"%s\",\"agent\":\"%s\",\"sessionId\":\"%s\","
           "\"status\":\"%s\",\"reason\":%s,\"rank\":%d,\"episode\":%d,\"project\":%s,\"branch\":%s,\"task\":null,"
           "\"message\":%s,\"since\":%s,\"updatedAt\":%s,\"acknowledged\":%s,\"stale\":%s,\"ended\":false,\"wait\":%s}",
           report.id, report.machine ? report.machine : "MB16", report.agent ? report.agent : "codex", report.id,
           report.status, quoted(report.reason).text, rank, report.episode, quoted(report.project).text,
           quoted(report.branch).text, quoted(report.message).text, since.text, since.text, truth(report.acknowledged),
           truth(report.stale), wait.text);
  char *end = json + strlen(json) - 1;
  if (report.title) end += sprintf(end, ",\"title\":%s", quoted(report.title).text);
  if (report.limited) end += sprintf(end, ",\"limit\":{}");
  if (report.resets)
    end += sprintf(end, ",\"limit\":{\"resetsAt\":%s}", iso(now + (instant_t)report.resets * SECOND).text);
  if (report.muted) end += sprintf(end, ",\"mutedUntil\":%s", iso(now + (instant_t)report.muted * SECOND).text);
  strcpy(end, "}");
  return json;
}

static void publish_over_usb(const char *topic, const char *payload) {
  char message[1500], offset[12], total[12], piece[201];
  int length = snprintf(message, sizeof message, "%s\n%s", topic, payload);
  snprintf(total, sizeof total, "%d", length);
  for (int at = 0; at < length; at += 200) {
    snprintf(offset, sizeof offset, "%d", at);
    snprintf(piece, sizeof piece, "%.200s", message + at);
    CHECK_TEXT(COMMAND(0xa7, "1", offset, total, piece), "result a7|1; ");
  }
}

const char *tell_feed(const char *word) {
  answers();
  return COMMAND(0xa6, "1", word);
}

void feed_over_usb(void) {
  rig.over_usb = true;
  tell_feed("begin");
  heartbeat();
  run_for(300);
}

void pause_feed_for(int milliseconds) {
  for (; milliseconds > 0; milliseconds -= 5 * SECOND) {
    tell_feed("pause");
    skip(5 * SECOND);
  }
}

void publish(const char *topic, const char *payload, bool retained) {
  size_t length = strlen(payload);
  if (rig.over_usb)
    publish_over_usb(topic, payload);
  else
    app_mqtt_received(&(piece_t){topic, strlen(topic), payload, length, 0, length, retained});
}

static void publish_to_session(const char *id, const char *payload, bool retained) {
  char topic[400];
  snprintf(topic, sizeof topic, "agentbeacon/v1/sessions/MB16/codex/%s", id);
  publish(topic, payload, retained);
}

void publish_session(report_t report) {
  publish_to_session(report.id, session_json(report), report.retained);
}

void clear_session(const char *id) {
  publish_to_session(id, "", false);
}

void publish_gateway(bool online, bool retained) {
  char json[160];
  snprintf(json, sizeof json, "{\"v\":1,\"online\":%s,\"time\":%.40s,\"quiet\":%s,\"utcOffset\":60}", truth(online),
           iso(rig.time).text, truth(rig.quiet));
  publish("agentbeacon/v1/gateway", json, retained);
}

void heartbeat(void) {
  publish_gateway(true, false);
}

void replay_working(int first, int count) {
  // Shuffle by stepping in sevens. 7 shares no factor with the counts in use, so each session comes exactly once.
  for (int i = 0; i < count; i++) {
    int number = first + i * 7 % count;
    char id[12];
    snprintf(id, sizeof id, "%d", number);
    REPORT(id, "working", id, .age = 100000 - 100 * number, .episode = number, .retained = true);
  }
  publish_summary(0, count, false);
  heartbeat();
  run_for(300);
}

void publish_summary(int needing_attention, int working, bool delivery_failing) {
  char json[200];
  snprintf(json, sizeof json,
           "{\"v\":1,\"status\":null,\"counts\":{\"needs_attention\":%d,\"failed\":0,\"completed\":0,\"working\":%d,"
           "\"waiting\":0},\"deliveryFailing\":%s}",
           needing_attention, working, truth(delivery_failing));
  publish("agentbeacon/v1/summary", json, false);
}

void mute_all(int seconds) {
  char json[200];
  snprintf(json, sizeof json, "{\"v\":1,\"status\":null,\"counts\":{},\"deliveryFailing\":false,\"mutedUntil\":%.40s}",
           iso(rig.time + (instant_t)seconds * SECOND).text);
  publish("agentbeacon/v1/summary", json, false);
}

static uint8_t sum(const uint8_t *bytes, size_t length) {
  return length == 0 ? 0 : (uint8_t)(bytes[0] + sum(bytes + 1, length - 1));
}

void send_frame(const uint8_t *data, size_t length) {
  uint8_t frame[9 + 255 + 2] = {'I', 'M', 'P', 'R', 'O', 'V', 1, 3, (uint8_t)length};
  memcpy(frame + 9, data, length);
  frame[9 + length] = sum(frame, 9 + length);
  frame[10 + length] = '\n';
  app_serial_received(frame, 11 + length);
}

// Such as "state 4; result 01; " or "result 04|Home|-40|YES; ".
const char *answers(void) {
  static char text[2 * sizeof rig.serial];
  char *out = text;
  *out = '\0';
  for (const uint8_t *line = rig.serial; line < rig.serial + rig.serial_length; line += 12 + line[9]) {
    const uint8_t *frame = line + 1, *data = frame + 9, *end = data + frame[8];
    CHECK(memcmp(line, "\nIMPROV\1", 8) == 0 && end[0] == sum(frame, 9u + frame[8]) && end[1] == '\n');
    out += sprintf(out, frame[7] == 1 ? "state %d" : frame[7] == 2 ? "error %d" : "result %02x", data[0]);
    if (frame[7] == 4) {
      CHECK_INT(data[1], frame[8] - 2);
      for (const uint8_t *at = data + 2; at < end; at += 1 + *at)
        out += sprintf(out, "|%.*s", *at, (const char *)at + 1);
    }
    out += sprintf(out, "; ");
  }
  rig.serial_length = 0;
  return text;
}

const char *command(uint8_t code, const char *const *strings) {
  uint8_t data[255] = {code};
  size_t at = 2;
  for (; strings && *strings; strings++) {
    data[at] = (uint8_t)strlen(*strings);
    memcpy(data + at + 1, *strings, data[at]);
    at += 1u + data[at];
  }
  data[1] = (uint8_t)(at - 2);
  send_frame(data, at);
  return answers();
}
