// With no argument: every test, then a hash of every scene. Otherwise --list, --scenes FOLDER, --fuzz SEED ROUNDS, or
// one test's name.
#include "check.h"
#include "fuzz.h"
#include "scenes.h"

#include <stdarg.h>
#include <stdlib.h>

static struct {
  const char *name;
  void (*body)(void);
} tests[128];
static size_t test_count;

void test_register(const char *name, void (*body)(void)) {
  CHECK(test_count < COUNT_OF(tests));
  tests[test_count].name = name;
  tests[test_count++].body = body;
}

void test_fail(const char *file, int line, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  printf("FAILED at %s:%d: ", file, line);
  vprintf(format, arguments);
  puts("");
  va_end(arguments);
  exit(1);
}

void check_int(const char *file, int line, const char *what, long long actual, long long expected) {
  if (actual != expected) test_fail(file, line, "%s is %lld, not %lld", what, actual, expected);
}

void check_text(const char *file, int line, const char *what, const char *actual, const char *expected) {
  if (strcmp(actual, expected) != 0) test_fail(file, line, "%s is \"%s\", not \"%s\"", what, actual, expected);
}

int main(int argc, char **argv) {
  if (argc == 3 && strcmp(argv[1], "--scenes") == 0) {
    scenes_play(argv[2]);
    return 0;
  }
  if (argc == 4 && strcmp(argv[1], "--fuzz") == 0) {
    fuzz((uint32_t)atol(argv[2]), atoi(argv[3]));
    return 0;
  }
  const char *only = argc == 2 ? argv[1] : NULL;
  for (size_t i = 0; i < test_count; i++) {
    if (only && strcmp(only, "--list") == 0) {
      puts(tests[i].name);
    } else if (!only || strcmp(only, tests[i].name) == 0) {
      tests[i].body();
      printf("ok %s\n", tests[i].name);
    }
  }
  if (!only) scenes_play(NULL);
  return 0;
}
