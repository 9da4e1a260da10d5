// The scenes behind the golden pictures. Each is reached as on a real display: through messages, time and presses.
#include "scenes.h"

#include "rig.h"

static void working(void) {
  REPORT("api", "working", "billing-api", "retries", "claude-code", "Studio", .age = 754,
         .title = "Retry failed webhooks");
}

static void waiting(void) {
  REPORT("site", "waiting", "website", "main", "gemini", "MB16", .age = 312, .deadline = 888,
         .title = "Deploy the new pricing page");
}

static void completed(void) {
  REPORT("docs", "completed", "docs", "search", "codex", "MB16", .age = 42, .title = "Add search");
}

static void permission(void) {
  REPORT("shop", "needs_attention", "shop", "fix-checkout", "claude-code", "MB16", "Bash: npm run db:migrate",
         "permission", .age = 245, .title = "Fix the checkout total");
}

static void failure(void) {
  REPORT("etl", "failed", "pipeline", "main", "codex", "Studio", "3 of 41 tests still fail after the merge.", "error",
         .age = 95, .title = "DATA-212 Backfill orders");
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
  REPORT("app", "working", "mobile-app", "dark-mode", "opencode", "MB16", .age = 8040,
         .title = "Dark mode for the settings screen");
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
         "Should a refund go back to the card, or to store credit?", "question", .age = 245,
         .title = "Add partial refunds");
  REPORT("cli", "needs_attention", "cli", .age = 20);
}

static void failed(void) {
  list();
  failure();
}

static void long_texts_with(const char *title) {
  come_online();
  REPORT("a", "needs_attention", "customer-onboarding-service", "feature/long-branch", "claude-code",
         "workstation-under-the-stairs",
         "Edit services/onboarding/src/handlers/welcome-email.ts, then run the whole integration suite against the "
         "staging database, which takes a while",
         .age = 8040, .title = title);
  REPORT("b", "needs_attention", "b", .age = 1);
}

static void long_texts(void) {
  long_texts_with("Send the welcome email only once the address has been confirmed, and add tests");
}

// As from a gateway of the first release, or a work machine that sends no text.
static void untitled_card(void) {
  long_texts_with(NULL);
}

static void untitled_list(void) {
  come_online();
  REPORT("docs", "completed", "docs", "search", "codex", "MB16", .age = 42);
  REPORT("api", "working", "billing-api", "retries", "claude-code", "Studio", .age = 754, .muted = 3600);
  REPORT("site", "waiting", "website", "main", "gemini", "MB16", .age = 312, .deadline = 888);
}

static void chinese(void) {
  come_online();
  REPORT("a", "needs_attention", "商店", "修复结算", "claude-code", "MB16",
         "浏览器里的渲染问题已经修复，测试也都通过了。要现在运行数据库迁移（db:migrate）吗？", "question", .age = 245,
         .title = "修复购物车的总价");
}

static void japanese(void) {
  come_online();
  REPORT("a", "needs_attention", "shop", "refunds", "codex", "MB16",
         "返金はカードに戻しますか、それとも「ストアクレジット」にしますか？", "question", .age = 245,
         .title = "チェックアウトの一部返金に対応する");
}

static void korean(void) {
  come_online();
  REPORT("a", "failed", "쇼핑몰", "main", "codex", "MB16", "병합한 뒤에도 테스트 41개 중 3개가 실패합니다.", "error",
         .age = 95, .title = "결제 오류 수정");
}

static void cjk_list(void) {
  come_online();
  REPORT("a", "completed", "商店", "main", .age = 42, .title = "修复购物车的总价");
  REPORT("b", "working", "検索", "index", .age = 400, .title = "全文検索を速くする");
  REPORT("c", "working", "쇼핑몰", "main", .age = 300, .title = "결제 오류 수정");
  REPORT("d", "waiting", "網站", "main", .age = 200, .deadline = 45, .title = "優化變數與資料庫連線");
}

static void limit_with(report_t report) {
  report.status = "failed";
  report.project = "pipeline";
  report.branch = "main";
  report.reason = "error";
  report.message = "You've hit your session limit.";
  publish_session(report);
}

static void limit(void) {
  come_online();
  limit_with((report_t){"a", .age = 95, .resets = 8880, .title = "DATA-212 Backfill orders"});
}

static void limit_over(void) {
  come_online();
  limit_with((report_t){"a", .age = 9000, .resets = -60});
}

static void limits_seen(void) {
  come_online();
  limit_with((report_t){"a", .age = 95, .resets = 8880, .acknowledged = true, .title = "DATA-212 Backfill orders"});
  limit_with((report_t){"b", .age = 90, .resets = 268080, .acknowledged = true, .title = "DATA-213 Drop old tables"});
  REPORT("c", "working", "infra", "main", .age = 80, .stale = true, .title = "Rotate the keys");
}

static void muted_card(void) {
  list();
  REPORT("shop", "needs_attention", "shop", "fix-checkout", "claude-code", "MB16", "Bash: npm run db:migrate",
         "permission", .age = 245, .title = "Fix the checkout total", .muted = 3600);
  failure();
}

static void muted_row(void) {
  list();
  REPORT("docs", "completed", "docs", "search", "codex", "MB16", .age = 42, .title = "Add search", .muted = 3600);
}

static void all_muted(void) {
  list();
  mute_all(26880);
}

static void idle_muted(void) {
  come_online();
  mute_all(268080);
}

static void scripts(void) {
  come_online();
  REPORT("a", "working", "Ångström", "příliš-žluťoučký", "codex", "Zoë", .age = 400);
  REPORT("b", "working", "Ελληνικά", "δοκιμή", "gemini", "Γραφείο", .age = 300);
  REPORT("c", "working", "Магазин", "исправление", "codex", "Ноутбук", .age = 200);
  REPORT("d", "working", "ร้านค้า app 🚀", "tiếng-việt", "kiro", "MB16", .age = 100);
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

static void usb_awaited(void) {
  bool upright = view()->height > view()->width;
  not_set_up();
  if (upright) COMMAND(0xa3, "rotation=90");
  tell_feed("end");
}

static void usb_connecting(void) {
  tell_feed("pause");
}

static void usb_never_heard(void) {
  pause_feed_for(2 * MINUTE);
}

static void usb_stopped_idle(void) {
  feed_over_usb();
  skip(12 * MINUTE);
}

static void usb_stopped(void) {
  feed_over_usb();
  working();
  permission();
  skip(12 * MINUTE);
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
    {"idle-muted", idle_muted, false},
    {"list", list, false},
    {"list-long", long_list, true},
    {"list-last-page", last_page, false},
    {"list-reconnecting", reconnecting, false},
    {"list-scripts", scripts, false},
    {"list-cjk", cjk_list, true},
    {"list-untitled", untitled_list, false},
    {"list-limits", limits_seen, true},
    {"list-muted", muted_row, false},
    {"list-all-muted", all_muted, true},
    {"list-undelivered", undelivered, true},
    {"attention", attention, false},
    {"attention-more", attention_and_more, true},
    {"attention-long-texts", long_texts, true},
    {"attention-undelivered", undelivered_card, false},
    {"attention-untitled", untitled_card, true},
    {"attention-chinese", chinese, false},
    {"attention-japanese", japanese, true},
    {"attention-muted", muted_card, true},
    {"failed", failed, false},
    {"failed-korean", korean, false},
    {"failed-limit", limit, true},
    {"failed-limit-over", limit_over, false},
    {"silent", silent, true},
    {"silent-no-wifi", wifi_gone, false},
    {"usb-awaited", usb_awaited, true},
    {"usb-connecting", usb_connecting, false},
    {"usb-never-heard", usb_never_heard, false},
    {"usb-stopped", usb_stopped, true},
    {"usb-stopped-idle", usb_stopped_idle, true},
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
