// A test runner small enough to run on a bare RISC-V machine too.
#pragma once

#include <stdio.h>
#include <string.h>

void test_register(const char *name, void (*body)(void));
_Noreturn __attribute__((format(printf, 3, 4))) void test_fail(const char *file, int line, const char *format, ...);

#define TEST(name) TEST_ON_LINE(name, __LINE__)
#define TEST_ON_LINE(name, line) TEST_NUMBERED(name, line)
#define TEST_NUMBERED(name, number)                                                                                    \
  static void test_##number(void);                                                                                     \
  __attribute__((constructor)) static void register_##number(void) {                                                   \
    test_register(name, test_##number);                                                                                \
  }                                                                                                                    \
  static void test_##number(void)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define CHECK(condition) ((condition) ? (void)0 : test_fail(__FILE__, __LINE__, "not true: %s", #condition))

#define CHECK_INT(actual, expected) check_int(__FILE__, __LINE__, #actual, (long long)(actual), (long long)(expected))
#define CHECK_TEXT(actual, expected) check_text(__FILE__, __LINE__, #actual, actual, expected)

void check_int(const char *file, int line, const char *what, long long actual, long long expected);
void check_text(const char *file, int line, const char *what, const char *actual, const char *expected);
