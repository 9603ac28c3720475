/* NOR flash, which stalls the chip while it works and may lose power half-way; and the built-in model. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parts.h"

#define ERASE_MICROS 45000
#define WRITE_MICROS 700
#define BUILT_IN_MAX (1 << 16)

static _Alignas(16) uint8_t cells[WORLD_STORAGE_SIZE]; /* all 0 at first: never assume that it is erased */
static _Alignas(16) uint8_t built_in[BUILT_IN_MAX];
static int built_in_size, cut_after = -1;
static uint32_t builds;
unsigned flash_operations;

void flash_cut_power(int operations) { cut_after = operations; }

void flash_flip(int offset) { cells[offset] ^= 1; }

void flash_decay(void) {
  for (int at = 0; at + 64 < WORLD_STORAGE_SIZE; at++) {
    if (memcmp(cells + at, "JUDM", 4) == 0) flash_flip(at + 64);
  }
}

/* Returns how many of the bytes are changed. */
static int operate(int offset, int size, unsigned micros) {
  if (offset < 0 || size < 0 || size > WORLD_STORAGE_SIZE - offset) abort();
  if (!world.powered) return 0;
  flash_operations++;
  if (!world_in_lockstep()) world.now += micros; /* a replay in lockstep must lose no sample */
  if (cut_after >= 0 && cut_after-- == 0) {
    world.powered = false;
    return size / 2;
  }
  return world.fault[FAULT_WORN_FLASH] ? 0 : size; /* and it reports success all the same */
}

const uint8_t *world_storage(void) { return cells; }

int world_storage_size(void) { return WORLD_STORAGE_SIZE; }

int world_storage_erase(int offset) {
  if (offset % WORLD_SECTOR) abort();
  int size = operate(offset, WORLD_SECTOR, ERASE_MICROS);
  memset(cells + offset + WORLD_SECTOR - size, 0xFF, (size_t)size); /* a cut leaves the start, where a record is */
  return 0;
}

int world_storage_write(int offset, const void *data, int size) {
  size = operate(offset, size, WRITE_MICROS);
  for (int i = 0; i < size; i++) cells[offset + i] &= ((const uint8_t *)data)[i];
  return 0;
}

bool flash_load(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) return false;
  size_t size = fread(cells, 1, sizeof cells, file);
  return fclose(file) == 0 && size > 0;
}

bool flash_dump(const char *path) {
  FILE *file = fopen(path, "wb");
  if (!file) return false;
  size_t size = fwrite(cells, 1, sizeof cells, file);
  return fclose(file) == 0 && size == sizeof cells;
}

bool flash_build_in(const char *path) {
  FILE *file = path ? fopen(path, "rb") : NULL;
  if (path && !file) return false;
  built_in_size = file ? (int)fread(built_in, 1, sizeof built_in, file) : 0;
  if (file) fclose(file);
  builds++;
  world.powered = false;
  return true;
}

const void *world_built_in(void) { return built_in_size ? built_in : NULL; }

int world_built_in_size(void) { return built_in_size; }

uint32_t world_build_id(void) { return builds; }
