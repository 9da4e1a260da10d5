#include "provision/provision.h"

#include "base/hash.h"
#include "generated/contract.h"
#include <stdio.h>
#include <string.h>

enum { WIFI = 1, STATE, INFO, SCAN, STATUS = 0xa0, BROKER, AUTHORITY, DISPLAY, TEST_PATTERN, ERASE, FEED, PIECE };

// The protocol promises an answer within 15 s.
#define TRIAL_MS (14 * SECOND + 500)
#define SCAN_MS (10 * SECOND)
#define ANSWERED_ELSEWHERE (-1)
// A client tags each command of the feed, and the answer repeats the tag.
#define TAG_BYTES 9

static bool equals(improv_string_t string, const char *text) {
  return string.length == strlen(text) && memcmp(string.bytes, text, string.length) == 0;
}

static bool read_text(improv_string_t string, size_t shortest, char *text, size_t size) {
  if (string.length < shortest || string.length >= size || memchr(string.bytes, 0, string.length)) return false;
  memset(text, 0, size);
  memcpy(text, string.bytes, string.length);
  return true;
}

// Negative for anything but digits.
static int read_number(improv_string_t string) {
  int value = string.length == 0 || string.length > 5 ? -1 : 0;
  for (size_t i = 0; i < string.length && value >= 0; i++)
    value = string.bytes[i] >= '0' && string.bytes[i] <= '9' ? value * 10 + string.bytes[i] - '0' : -1;
  return value;
}

static bool strip_prefix(improv_string_t *string, const char *prefix) {
  size_t length = strlen(prefix);
  if (string->length < length || memcmp(string->bytes, prefix, length) != 0) return false;
  *string = (improv_string_t){string->bytes + length, string->length - length};
  return true;
}

static bool store(provision_t *provision, const settings_t *settings) {
  if (!settings_save(settings, provision->board)) return false;
  *provision->settings = *settings;
  return true;
}

static uint8_t state_of(const provision_t *provision) {
  if (provision->trying) return IMPROV_JOINING;
  return provision->link->wifi.state == HOP_UP ? IMPROV_JOINED : IMPROV_READY;
}

static int try_network(provision_t *provision, const improv_command_t *command, uptime_t now) {
  wifi_t network = {"", ""};
  if (command->count != 2 || !read_text(command->strings[0], 1, network.ssid, sizeof network.ssid) ||
      !read_text(command->strings[1], 0, network.password, sizeof network.password))
    return IMPROV_INVALID;
  provision->candidate = network;
  provision->trying = true;
  provision->trial_ends_at = now + TRIAL_MS;
  provision->rejected = FAULT_NONE;
  link_use_network(provision->link, &network, now);
  improv_send_state(IMPROV_JOINING);
  return ANSWERED_ELSEWHERE;
}

static void end_trial(provision_t *provision, uptime_t now) {
  link_t *link = provision->link;
  provision->trying = false;
  bool joined = link->wifi.state == HOP_UP;
  settings_t settings = *provision->settings;
  settings.wifi = provision->candidate;
  if (joined && store(provision, &settings)) {
    improv_send_state(IMPROV_JOINED);
    improv_send_result(WIFI, NULL, 0);
    return;
  }
  if (!joined) provision->rejected = link->wifi.fault == FAULT_NONE ? FAULT_UNREACHABLE : link->wifi.fault;
  link_use_network(link, &provision->settings->wifi, now);
  improv_send_error(joined ? IMPROV_NOT_STORED : IMPROV_CANNOT_JOIN);
  improv_send_state(IMPROV_READY);
}

static int start_scan(provision_t *provision, uptime_t now) {
  if (provision->scanning) return ANSWERED_ELSEWHERE;
  provision->scanning = true;
  provision->scan_ends_at = now + SCAN_MS;
  provision->network_count = 0;
  link_abandon_join(provision->link, now);
  platform_wifi_scan();
  return ANSWERED_ELSEWHERE;
}

void provision_network_found(provision_t *provision, const char *ssid, int signal, bool secured) {
  if (!provision->scanning || !ssid[0] || provision->network_count == MOST_NETWORKS) return;
  uint32_t hash = hash_bytes(ssid, strlen(ssid));
  for (int i = 0; i < provision->network_count; i++)
    if (provision->networks_listed[i] == hash) return;
  provision->networks_listed[provision->network_count++] = hash;
  char strength[12];
  snprintf(strength, sizeof strength, "%d", signal);
  improv_send_result(SCAN, (const char *const[]){ssid, strength, secured ? "YES" : "NO"}, 3);
}

void provision_scan_ended(provision_t *provision) {
  if (provision->scanning) improv_send_result(SCAN, NULL, 0);
  provision->scanning = false;
}

static const char *wifi_fault_word(fault_t fault) {
  return fault == FAULT_PASSWORD ? "wrong-password" : fault == FAULT_NOT_FOUND ? "not-found" : "failed";
}

static const char *wifi_word(const link_t *link) {
  if (!link->network.ssid[0]) return "off";
  if (link->wifi.state == HOP_UP) return "joined";
  return link->wifi.fault == FAULT_NONE ? "joining" : wifi_fault_word(link->wifi.fault);
}

static const char *link_word(const link_t *link) {
  if (!link->broker->host[0] || link->wifi.state != HOP_UP) return "off";
  switch (link->mqtt.fault) {
  case FAULT_NONE: return link->mqtt.state == HOP_UP ? "connected" : "connecting";
  case FAULT_REFUSED: return "refused";
  case FAULT_UNRESOLVED: return "unresolved";
  case FAULT_TLS: return "tls";
  default: return "unreachable";
  }
}

static int send_status(const provision_t *provision) {
  static const char *const stored[] = {"none", "wifi", "broker", "both"};
  const settings_t *settings = provision->settings;
  enum { COUNT = 11, SIZE = 40 };
  char pairs[COUNT][SIZE];
  snprintf(pairs[0], SIZE, "id=%06lx", (unsigned long)(provision->link->device_id & 0xffffff));
  snprintf(pairs[1], SIZE, "stored=%s", stored[(settings->wifi.ssid[0] ? 1 : 0) + (settings->broker.host[0] ? 2 : 0)]);
  snprintf(pairs[2], SIZE, "ssid=%s", settings->wifi.ssid);
  snprintf(pairs[3], SIZE, "wifi=%s", wifi_word(provision->link));
  snprintf(pairs[4], SIZE, "rejected=%s",
           provision->rejected == FAULT_NONE ? "" : wifi_fault_word(provision->rejected));
  snprintf(pairs[5], SIZE, "link=%s", link_word(provision->link));
  snprintf(pairs[6], SIZE, "rotation=%d", 90 * settings->look.quarter_turns);
  snprintf(pairs[7], SIZE, "order=%s", settings->look.bgr ? "bgr" : "rgb");
  snprintf(pairs[8], SIZE, "invert=%d", settings->look.inverted);
  snprintf(pairs[9], SIZE, "brightness=%d", settings->look.brightness);
  snprintf(pairs[10], SIZE, "usb=%d", settings->over_usb);
  const char *strings[COUNT];
  for (int i = 0; i < COUNT; i++) strings[i] = pairs[i];
  improv_send_result(STATUS, strings, COUNT);
  return ANSWERED_ELSEWHERE;
}

static int set_broker(provision_t *provision, const improv_command_t *command, uptime_t now) {
  if (command->count != 5) return IMPROV_INVALID;
  const improv_string_t *strings = command->strings;
  settings_t settings = *provision->settings;
  broker_t *broker = &settings.broker;
  memset(broker, 0, sizeof *broker);
  int port = read_number(strings[1]);
  bool private_authority = equals(strings[2], "mqtts-ca") && provision->authority.length > 0;
  broker->tls = private_authority || equals(strings[2], "mqtts");
  if (port < 1 || port > UINT16_MAX || (!broker->tls && !equals(strings[2], "mqtt")) ||
      !read_text(strings[0], 1, broker->host, sizeof broker->host) ||
      !read_text(strings[3], 1, broker->user, sizeof broker->user) ||
      !read_text(strings[4], 1, broker->token, sizeof broker->token))
    return IMPROV_INVALID;
  broker->port = (uint16_t)port;
  if (private_authority) broker->authority = provision->authority;
  if (!store(provision, &settings)) return IMPROV_NOT_STORED;
  link_use_broker(provision->link, &provision->settings->broker, now);
  provision->broker_changed = true;
  return IMPROV_OK;
}

static int add_to_authority(certificate_t *authority, const improv_command_t *command) {
  int offset = command->count == 2 ? read_number(command->strings[0]) : -1;
  improv_string_t piece = command->strings[1];
  if (offset < 0 || offset > authority->length || (size_t)offset + piece.length > sizeof authority->der)
    return IMPROV_INVALID;
  memcpy(authority->der + offset, piece.bytes, piece.length);
  authority->length = (uint16_t)((size_t)offset + piece.length);
  return IMPROV_OK;
}

static bool change_look(look_t *look, improv_string_t pair) {
  if (strip_prefix(&pair, "rotation=")) {
    int degrees = read_number(pair);
    look->quarter_turns = (uint8_t)(degrees / 90);
    return degrees >= 0 && degrees < 360 && degrees % 90 == 0;
  }
  if (strip_prefix(&pair, "brightness=")) {
    int percent = read_number(pair);
    look->brightness = (uint8_t)percent;
    return percent >= 1 && percent <= 100;
  }
  if (strip_prefix(&pair, "order=")) {
    look->bgr = equals(pair, "bgr");
    return look->bgr || equals(pair, "rgb");
  }
  look->inverted = equals(pair, "invert=1");
  return look->inverted || equals(pair, "invert=0");
}

static int set_look(provision_t *provision, const improv_command_t *command) {
  settings_t settings = *provision->settings;
  for (size_t i = 0; i < command->count; i++)
    if (!change_look(&settings.look, command->strings[i])) return IMPROV_INVALID;
  if (!store(provision, &settings)) return IMPROV_NOT_STORED;
  provision->look_changed = true;
  return IMPROV_OK;
}

static int show_test_pattern(provision_t *provision, const improv_command_t *command) {
  if (command->count != 1 || !(equals(command->strings[0], "0") || equals(command->strings[0], "1")))
    return IMPROV_INVALID;
  provision->test_pattern = equals(command->strings[0], "1");
  return IMPROV_OK;
}

static int erase(provision_t *provision, uptime_t now) {
  settings_t settings;
  settings_defaults(&settings, provision->board);
  if (!store(provision, &settings)) return IMPROV_NOT_STORED;
  link_use_network(provision->link, &settings.wifi, now);
  provision->trying = provision->test_pattern = false;
  provision->rejected = FAULT_NONE;
  provision->authority.length = 0;
  provision->look_changed = provision->broker_changed = true;
  return IMPROV_OK;
}

static int control_feed(provision_t *provision, const improv_command_t *command, uptime_t now) {
  static const char *const words[] = {
      [USB_BEGIN] = "begin", [USB_ALIVE] = "alive", [USB_PAUSE] = "pause", [USB_END] = "end"};
  char tag[TAG_BYTES], room[12];
  int word = USB_BEGIN;
  while (word <= USB_END && !equals(command->strings[1], words[word])) word++;
  if (command->count != 2 || word > USB_END || !read_text(command->strings[0], 1, tag, sizeof tag))
    return IMPROV_INVALID;
  // Remember the use, so that after a restart the screen asks for `agentbeacon display`, and not for a network. The
  // feed works without that, so a failure to store it is only logged.
  if (!provision->settings->wifi.ssid[0] && !provision->settings->over_usb) {
    provision->settings->over_usb = true;
    settings_save(provision->settings, provision->board);
  }
  bool wants_replay = usb_feed_control(provision->usb, (usb_word_t)word, now);
  snprintf(room, sizeof room, "%d", SESSION_CAPACITY);
  improv_send_result(FEED, (const char *const[]){tag, wants_replay ? "replay" : "ok", room}, 3);
  return ANSWERED_ELSEWHERE;
}

static int take_piece(provision_t *provision, const improv_command_t *command, uptime_t now) {
  const improv_string_t *strings = command->strings;
  char tag[TAG_BYTES];
  int offset = read_number(strings[1]), total = read_number(strings[2]);
  if (command->count != 4 || !read_text(strings[0], 1, tag, sizeof tag) || offset < 0 || total < 0 ||
      !usb_feed_receive(provision->usb, strings[3].bytes, strings[3].length, (size_t)offset, (size_t)total, now))
    return IMPROV_INVALID;
  improv_send_result(PIECE, (const char *const[]){tag}, 1);
  return ANSWERED_ELSEWHERE;
}

static int run_command(provision_t *provision, const improv_command_t *command, uptime_t now) {
  const board_t *board = provision->board;
  switch (command->code) {
  case WIFI: return try_network(provision, command, now);
  case STATE:
    improv_send_state(state_of(provision));
    return state_of(provision) == IMPROV_JOINED ? IMPROV_OK : ANSWERED_ELSEWHERE;
  case INFO:
    improv_send_result(INFO, (const char *const[]){"AgentBeacon", FIRMWARE_VERSION, board->chip, board->name}, 4);
    return ANSWERED_ELSEWHERE;
  case SCAN: return start_scan(provision, now);
  case STATUS: return send_status(provision);
  case BROKER: return set_broker(provision, command, now);
  case AUTHORITY: return add_to_authority(&provision->authority, command);
  case DISPLAY: return set_look(provision, command);
  case TEST_PATTERN: return show_test_pattern(provision, command);
  case ERASE: return erase(provision, now);
  case FEED: return control_feed(provision, command, now);
  case PIECE: return take_piece(provision, command, now);
  default: return IMPROV_UNKNOWN;
  }
}

void provision_receive(provision_t *provision, const uint8_t *bytes, size_t length, uptime_t now) {
  for (size_t i = 0; i < length; i++) {
    improv_command_t command;
    if (!improv_read(&provision->reader, bytes[i], now, &command)) continue;
    int outcome = run_command(provision, &command, now);
    if (outcome == IMPROV_OK)
      improv_send_result(command.code, NULL, 0);
    else if (outcome != ANSWERED_ELSEWHERE)
      improv_send_error((uint8_t)outcome);
  }
}

void provision_tick(provision_t *provision, uptime_t now) {
  if (provision->scanning && now >= provision->scan_ends_at) provision_scan_ended(provision);
  if (!provision->trying) return;
  fault_t fault = link_wifi_fault(provision->link);
  bool hopeless = fault == FAULT_PASSWORD || fault == FAULT_NOT_FOUND || now >= provision->trial_ends_at;
  if (hopeless || provision->link->wifi.state == HOP_UP) end_trial(provision, now);
}
