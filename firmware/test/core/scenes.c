// The scenes behind the golden pictures. Each is reached as on a real display: through messages, time and presses.
#include "scenes.h"

#include "rig.h"

static void working(void) {
  REPORT("api", "working", "billing-api", "retries", "claude-code", "Studio", .age = 754);
}

static void waiting(void) {
  REPORT("site", "waiting", "website", "main", "gemini", "MB16", .age = 312, .deadline = 888);
}

static void completed(void) {
  REPORT("docs", "completed", "docs", "search", "codex", "MB16", .age = 42);
}

static void permission(void) {
  REPORT("shop", "needs_attention", "shop", "fix-checkout", "claude-code", "MB16", "Bash: npm run db:migrate",
         "permission", .age = 245);
}

static void failure(void) {
  REPORT("etl", "failed", "pipeline", "main", "codex", "Studio", "Usage limit reached. It resets at 17:00.", "error",
         .age = 95);
}

static void not_set_up(void) {
  COMMAND(0xa5, NULL);
}

static void joining(void) {
  run_for(SECOND);
}

static void wrong_password(void) {
  answer_wifi(FAULT_PASSWORD);
  answer_wifi(FAULT_PASSWORD);
}

static void no_network(void) {
  answer_wifi(FAULT_NOT_FOUND);
  answer_wifi(FAULT_NOT_FOUND);
}

static void connecting(void) {
  answer_wifi(FAULT_NONE);
}

static void refused(void) {
  answer_wifi(FAULT_NONE);
  answer_broker(FAULT_REFUSED);
}

static void never_heard(void) {
  answer_wifi(FAULT_NONE);
  skip(3 * MINUTE);
}

static void test_pattern(void) {
  COMMAND(0xa4, "1");
}

static void list(void) {
  come_online();
  completed();
  working();
  waiting();
}

static void long_list(void) {
  list();
  REPORT("app", "working", "mobile-app", "dark-mode", "opencode", "MB16", .age = 8040);
  REPORT("infra", "working", "infra", NULL, "copilot", "buildbox", .age = 5400, .stale = true);
  REPORT("cli", "needs_attention", "cli", "v2", "cursor", "Studio", .age = 1900, .acknowledged = true);
  REPORT("ml", "failed", "ranker", NULL, "kiro", "buildbox", .age = 600, .acknowledged = true);
}

static void last_page(void) {
  long_list();
  while (view()->page + 1 < view()->pages) hold();
}

static void attention(void) {
  list();
  permission();
}

static void attention_and_more(void) {
  list();
  failure();
  REPORT("shop", "needs_attention", "shop", "fix-checkout", "claude-code", "MB16",
         "Should a refund go back to the card, or to store credit?", "question", .age = 245);
  REPORT("cli", "needs_attention", "cli", .age = 20);
}

static void failed(void) {
  list();
  failure();
}

static void long_texts(void) {
  come_online();
  REPORT("a", "needs_attention", "customer-onboarding-service", "feature/long-branch", "claude-code",
         "workstation-under-the-stairs",
         "Edit services/onboarding/src/handlers/welcome-email.ts, then run the whole integration suite against the "
         "staging database, which takes a while",
         .age = 8040);
  REPORT("b", "needs_attention", "b", .age = 1);
}

static void scripts(void) {
  come_online();
  REPORT("a", "working", "Ångström", "příliš-žluťoučký", "codex", "Zoë", .age = 400);
  REPORT("b", "working", "Ελληνικά", "δοκιμή", "gemini", "Γραφείο", .age = 300);
  REPORT("c", "working", "Магазин", "исправление", "codex", "Ноутбук", .age = 200);
  REPORT("d", "working", "商店 app 🚀", "tiếng-việt", "kiro", "MB16", .age = 100);
}

static void silent(void) {
  attention();
  skip(12 * MINUTE);
}

static void wifi_gone(void) {
  come_online();
  app_wifi_lost(FAULT_UNREACHABLE);
  skip(2 * MINUTE);
}

static void undelivered(void) {
  list();
  publish_summary(0, 1, true);
}

static void undelivered_card(void) {
  attention();
  publish_summary(1, 1, true);
}

static void reconnecting(void) {
  long_list();
  app_mqtt_closed(FAULT_UNREACHABLE);
}

static void unreadable(void) {
  come_online();
  publish("agentbeacon/v1/sessions/MB16/codex/s", "{\"v\":2}", false);
}

static const struct {
  const char *name;
  void (*play)(void);
  bool upright_too;
} scenes[] = {
    {"not-set-up", not_set_up, false},
    {"joining", joining, false},
    {"wrong-password", wrong_password, true},
    {"no-network", no_network, false},
    {"connecting", connecting, false},
    {"refused", refused, true},
    {"never-heard", never_heard, false},
    {"test-pattern", test_pattern, true},
    {"idle", come_online, true},
    {"idle-unreadable", unreadable, false},
    {"list", list, false},
    {"list-long", long_list, true},
    {"list-last-page", last_page, false},
    {"list-reconnecting", reconnecting, false},
    {"list-scripts", scripts, false},
    {"list-undelivered", undelivered, true},
    {"attention", attention, false},
    {"attention-more", attention_and_more, true},
    {"attention-long-texts", long_texts, true},
    {"attention-undelivered", undelivered_card, false},
    {"failed", failed, false},
    {"silent", silent, true},
    {"silent-no-wifi", wifi_gone, false},
};

static void save(const char *path, const picture_t *taken) {
  FILE *file = fopen(path, "wb");
  CHECK(file);
  fprintf(file, "P6 %d %d 255\n", taken->width, taken->height);
  CHECK(fwrite(taken->rgb, (size_t)(3 * taken->width * taken->height), 1, file) == 1);
  CHECK(fclose(file) == 0);
}

void scenes_play(const char *folder) {
  for (const board_t *board = boards; board < boards + board_count; board++) {
    for (size_t i = 0; i < COUNT_OF(scenes); i++) {
      for (int turns = 0; turns <= scenes[i].upright_too; turns++) {
        boot_provisioned(board->name, turns);
        scenes[i].play();
        char path[512];
        snprintf(path, sizeof path, "%s/%s.%s%s.ppm", folder ? folder : "scene", board->name, scenes[i].name,
                 turns ? "-upright" : "");
        if (folder)
          save(path, picture());
        else
          printf("%s %08lx\n", path, (unsigned long)picture_hash());
      }
    }
  }
}
