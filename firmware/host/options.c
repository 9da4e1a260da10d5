#include "options.h"

#include "fail.h"
#include "generated/contract.h"
#include "wifi.h"
#include <ctype.h>
#include <getopt.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MQTTS_PORT 8883

static const char usage[] = "Usage: npm run sim -- [options]\n\n"
                            "  --board NAME             the board to simulate (cyd)\n"
                            "  --mqtt URL               mqtt://name:token@host:port, or mqtts://\n"
                            "  --screenshot FILE        write a PNG once the board has settled, and exit\n"
                            "  --serial PATH            listen there for `agentbeacon provision` and `display`\n"
                            "  --settings FILE          keep the settings there\n"
                            "  --network NAME=PASSWORD  a Wi-Fi network in range; may be repeated\n"
                            "  --rotation DEGREES       0, 90, 180 or 270\n"
                            "  --headless               open no window\n\n"
                            "Click, or press the space bar, for the button. Standard input takes the commands\n"
                            "press, hold, status, screenshot FILE and quit.\n";

static const board_t *parse_board(const char *name) {
  const board_t *board = board_named(name);
  if (board) return board;
  char names[256] = "";
  for (size_t i = 0, at = 0; i < board_count && at < sizeof names; i++)
    at += (size_t)snprintf(names + at, sizeof names - at, "%s%s", i ? ", " : "", boards[i].name);
  sim_fail("there is no board \"%s\". Choose from %s.", name, names);
}

static int parse_rotation(const char *text) {
  static const char *const turns[] = {"0", "90", "180", "270"};
  for (int i = 0; i < 4; i++)
    if (strcmp(text, turns[i]) == 0) return 90 * i;
  sim_fail("--rotation is 0, 90, 180 or 270, not \"%s\".", text);
}

options_t options_parse(int argc, char **argv) {
  static const struct option known[] = {
      {"board", required_argument, NULL, 'b'},
      {"mqtt", required_argument, NULL, 'm'},
      {"screenshot", required_argument, NULL, 'p'},
      {"serial", required_argument, NULL, 's'},
      {"settings", required_argument, NULL, 'f'},
      {"network", required_argument, NULL, 'n'},
      {"rotation", required_argument, NULL, 'r'},
      {"headless", no_argument, NULL, 'H'},
      {"help", no_argument, NULL, 'h'},
      {NULL, 0, NULL, 0},
  };
  options_t options = {.board = &boards[0], .rotation = -1};
  for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
    switch (option) {
    case 'b': options.board = parse_board(optarg); break;
    case 'm': options.mqtt = optarg; break;
    case 'p': options.screenshot = optarg; break;
    case 's': options.serial = optarg; break;
    case 'f': options.settings = optarg; break;
    case 'n': wifi_add_network(optarg); break;
    case 'r': options.rotation = parse_rotation(optarg); break;
    case 'H': options.headless = true; break;
    case 'h': fputs(usage, stdout); exit(0);
    default: sim_fail("--help lists the options.");
    }
  }
  // Do not print the stray argument: it may be an address with its token.
  if (optind < argc) sim_fail("an argument has no option before it. Write `npm run sim -- --board cyd --mqtt URL`.");
  return options;
}

static void copy_part(char *out, size_t size, const char *url, regmatch_t part, const char *what) {
  size_t length = 0;
  for (const char *at = url + part.rm_so; at < url + part.rm_eo; at++) {
    if (length + 1 == size) sim_fail("the %s in --mqtt is longer than %zu bytes.", what, size - 1);
    bool escaped = at[0] == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
    out[length++] = escaped ? (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at;
    if (escaped) at += 2;
  }
}

broker_t options_broker(const char *url) {
  enum { WHOLE, SECURE, CREDENTIALS, USER, TOKEN, HOST, BRACKETED_HOST, COLON_AND_PORT, PORT, PARTS };
  regex_t pattern;
  regmatch_t parts[PARTS];
  if (regcomp(&pattern, "^mqtt(s?)://(([^:]+):(.+)@)?([^]:/@[]+|\\[([0-9a-f:.]+)])(:([0-9]{1,5}))?/?$",
              REG_EXTENDED | REG_ICASE) != 0 ||
      regexec(&pattern, url, PARTS, parts, 0) != 0)
    sim_fail("--mqtt must look like mqtt://name:token@host:1883.");
  regfree(&pattern);

  broker_t broker = {.tls = parts[SECURE].rm_eo > parts[SECURE].rm_so};
  long port = parts[PORT].rm_so >= 0 ? strtol(url + parts[PORT].rm_so, NULL, 10)
              : broker.tls           ? MQTTS_PORT
                                     : CONTRACT_MQTT_PORT;
  if (port < 1 || port > UINT16_MAX) sim_fail("the port in --mqtt must be from 1 to 65535.");
  broker.port = (uint16_t)port;
  copy_part(broker.host, sizeof broker.host, url, parts[parts[BRACKETED_HOST].rm_so >= 0 ? BRACKETED_HOST : HOST],
            "host");
  if (parts[CREDENTIALS].rm_so >= 0) {
    copy_part(broker.user, sizeof broker.user, url, parts[USER], "name");
    copy_part(broker.token, sizeof broker.token, url, parts[TOKEN], "token");
  }
  return broker;
}
