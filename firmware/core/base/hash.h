// FNV-1a, to detect changed or damaged data. It is not a cryptographic hash.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define HASH_START 2166136261u

static inline uint32_t hash_add(uint32_t hash, uint32_t value) {
  return (hash ^ value) * 16777619u;
}

static inline uint32_t hash_bytes(const void *bytes, size_t length) {
  uint32_t hash = HASH_START;
  for (size_t i = 0; i < length; i++) hash = hash_add(hash, ((const uint8_t *)bytes)[i]);
  return hash;
}
