/* The machine: a file of x y z in g, as floats, read a block at a time. With no file it stands still. */
#define _FILE_OFFSET_BITS 64
#include <stdio.h>

#include "parts.h"

#define BLOCK 4096  /* samples */
#define JITTER 0.25 /* of a sample's time */

static FILE *file, *windows;
static double rate = 400;
static uint64_t length, stride = 1, position;
static bool aligning;
static double start; /* the time at which `position` was sample 0 */
static uint64_t block_first = UINT64_MAX;
static float block[BLOCK][3];

bool replay_open(const char *path, double new_rate, uint64_t new_stride) {
  FILE *opened = new_rate >= 0.5 && new_rate <= 1e6 ? fopen(path, "rb") : NULL;
  if (!opened) return false;
  long size = fseek(opened, 0, SEEK_END) ? 0 : ftell(opened);
  if (size < (long)sizeof *block) {
    fclose(opened);
    return false;
  }
  if (file) fclose(file);
  file = opened;
  if (windows) fclose(windows);
  windows = NULL;
  length = (uint64_t)size / sizeof *block;
  rate = new_rate;
  stride = new_stride;
  position = 0;
  block_first = UINT64_MAX;
  aligning = true;
  return true;
}

bool replay_open_windows(const char *path) {
  if (windows) fclose(windows);
  return (windows = fopen(path, "rb")) != NULL;
}

/* A window's record in that file. */
typedef struct {
  float gain, pause_ms;
} window_facts;

static window_facts facts_of(uint32_t window) {
  window_facts facts;
  const bool found =
      windows && !fseek(windows, (long)(window * sizeof facts), SEEK_SET) && fread(&facts, sizeof facts, 1, windows);
  return found ? facts : (window_facts){1, 0};
}

double replay_gain(uint32_t window) { return facts_of(window).gain; }

uint32_t world_replay_pause(uint32_t window) { return (uint32_t)facts_of(window).pause_ms; }

int world_has_replay(void) { return file != NULL; }

double world_replay_rate(void) { return rate; }

int world_in_lockstep(void) { return stride == 0; }

uint64_t replay_left(void) { return position < length ? length - position : 0; }

void replay_align(void) { aligning = true; }

static uint64_t index_at(double micros) { return micros > start ? (uint64_t)((micros - start) * rate / 1e6) : 0; }

static const float *stored_sample(uint64_t index) {
  uint64_t first = index % length / BLOCK * BLOCK;
  if (first != block_first) {
    block_first = first;
    if (fseek(file, (long)(first * sizeof *block), SEEK_SET) || !fread(block, sizeof *block, BLOCK, file)) {
      perror("the replay cannot be read");
      world.ended = true;
      world.powered = false;
    }
  }
  return block[index % length - first];
}

static void motion_at(uint64_t last, double bandwidth, float g[3]) {
  if (!file) {
    static uint32_t noise = 1;
    for (int axis = 0; axis < 3; axis++) {
      noise = noise * 1664525 + 1013904223;
      g[axis] = (float)(axis == 2) + ((float)(noise >> 24) - 127.5f) / 8192;
    }
    return;
  }
  /* A moving average is 3 dB down at 0.443 over its duration. */
  uint64_t count = bandwidth > 0 ? (uint64_t)(0.443 * rate / bandwidth + 0.5) : 1;
  if (count > last + 1) count = last + 1;
  double sum[3] = {0};
  for (uint64_t index = last + 1 - count; index <= last; index++) {
    const float *sample = stored_sample(index);
    for (int axis = 0; axis < 3; axis++) sum[axis] += sample[axis];
  }
  for (int axis = 0; axis < 3; axis++) g[axis] = (float)(sum[axis] / (double)count);
}

void replay_peek(double micros, double bandwidth, float g[3]) {
  motion_at(stride ? index_at(micros) : position - (position > 0), bandwidth, g);
}

/* A chip with no FIFO is read unevenly, such as 4 and 6 ms apart at 200 Hz. Near the edges of the replay's samples
 * that would repeat one and skip the next, which makes a false tone. So a read that is nearly on time gets the next. */
static bool next_is_due(double micros) {
  const double offset = (micros - start) * rate / 1e6 - (double)position;
  return offset > -JITTER && offset < 1 + JITTER;
}

void replay_sample(double micros, double bandwidth, float g[3]) {
  if (stride && aligning) {
    /* Half a sample in, so that a reader at the same rate never lands on an edge. */
    start = micros - ((double)((position + stride - 1) / stride * stride) + 0.5) * 1e6 / rate;
    position = index_at(micros);
    aligning = false;
  }
  if (stride && !next_is_due(micros)) position = index_at(micros);
  motion_at(position++, bandwidth, g);
}
