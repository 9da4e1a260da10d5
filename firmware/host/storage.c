#include "storage.h"

#include "base/settings.h"
#include "fail.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *file;
static uint8_t stored[SETTINGS_MAX_BYTES];
static size_t stored_length;

void storage_open(const char *path) {
  file = path;
  if (!file) return;
  int descriptor = open(file, O_RDONLY);
  if (descriptor < 0 && errno == ENOENT) return;
  ssize_t length = descriptor < 0 ? -1 : read(descriptor, stored, sizeof stored);
  if (length < 0) sim_fail("cannot read %s: %s.", file, strerror(errno));
  close(descriptor);
  stored_length = (size_t)length;
}

size_t platform_settings_load(uint8_t *bytes, size_t capacity) {
  size_t length = stored_length < capacity ? stored_length : capacity;
  memcpy(bytes, stored, length);
  return length;
}

static bool replace_file(const uint8_t *bytes, size_t length) {
  char draft[PATH_MAX];
  snprintf(draft, sizeof draft, "%s.new", file);
  // Only the owner may read the file, since it holds a password and a token.
  int descriptor = open(draft, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  if (descriptor < 0) return false;
  bool written = write(descriptor, bytes, length) == (ssize_t)length;
  return close(descriptor) == 0 && written && rename(draft, file) == 0;
}

bool platform_settings_save(const uint8_t *bytes, size_t length) {
  if (file && !replace_file(bytes, length)) {
    fprintf(stderr, "Cannot write %s: %s.\n", file, strerror(errno));
    return false;
  }
  memcpy(stored, bytes, length);
  stored_length = length;
  return true;
}
