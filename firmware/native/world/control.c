/* The lines that control the world. Once it is done, each is answered on stdout by a line that starts "# ". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parts.h"

static const char *const FAULT_NAMES[FAULTS] = {"unplugged", "frozen",      "stalled",      "refusing",
                                                "sda-low",   "overflow",    "busy",         "worn-flash",
                                                "blocked",   "weak-supply", "button-on-scl"};
static const char *const RESET_CAUSES[WORLD_RESET_CAUSES] = {"", "restart", "brownout", "panic", "watchdog"};

static char queued[8192];
static size_t queue_read;
static bool answer_due; /* to a line that let time pass */

void world_queue(const char *line) {
  size_t used = strlen(queued);
  snprintf(queued + used, sizeof queued - used, "%s\n", line);
}

static bool next_line(char *line, int room) {
  if (queued[queue_read]) {
    size_t size = strcspn(queued + queue_read, "\n");
    snprintf(line, (size_t)room, "%.*s", (int)size, queued + queue_read);
    queue_read += size + (queued[queue_read + size] != '\0');
    return true;
  }
  if (!fgets(line, room, stdin)) return false;
  line[strcspn(line, "\r\n")] = '\0';
  return true;
}

static void answer(bool done) {
  /* Not printf: MicroPython has its own, which would overtake the lines in stdout's buffer. */
  fprintf(stdout, "# %s time=%.6f buzzer=%d led=%d writes=%u settings=%u\n", done ? "ok" : "error",
          (double)world.now / 1e6, world.buzzer, world.led, flash_operations, (unsigned)sensor_settings());
  fflush(stdout);
}

static bool set_fault(const char *name, bool on) {
  for (int fault = 0; fault < FAULTS; fault++) {
    if (strcmp(name, FAULT_NAMES[fault]) != 0) continue;
    if (fault == FAULT_UNPLUGGED && world.fault[fault] && !on) sensor_power_cycle();
    world.fault[fault] = on;
    return true;
  }
  return false;
}

static bool reset(const char *name) {
  for (int cause = 0; cause < WORLD_RESET_CAUSES; cause++) {
    if (strcmp(name, RESET_CAUSES[cause]) != 0) continue;
    world.next_reset_cause = cause;
    world.powered = false;
    return true;
  }
  return false;
}

static bool receive_hex(const char *hex) {
  for (unsigned value; *hex; hex += 2) {
    if (!hex[1] || sscanf(hex, "%2x", &value) != 1) return false;
    serial_receive(&(uint8_t){(uint8_t)value}, 1);
  }
  return true;
}

static bool open_replay(char *rest) {
  double rate = strtod(rest, &rest);
  uint64_t stride = strtoull(rest, &rest, 10);
  return *rest == ' ' && replay_open(rest + 1, rate, stride);
}

static bool run_command(const char *word, char *rest) {
  char *after;
  double number = strtod(rest, &after);
  bool counted = after != rest && number >= 0 && number < 1e12;
#define IS(name) (strcmp(word, name) == 0)
  if (IS("fault") || IS("clear")) return set_fault(rest, IS("fault"));
  if (IS("reset")) return reset(rest);
  if (IS("replay")) return open_replay(rest);
  if (IS("windows")) return replay_open_windows(rest);
  if (IS("built-in")) return flash_build_in(*rest ? rest : NULL);
  if (IS("flash")) return flash_load(rest);
  if (IS("dump")) return flash_dump(rest);
  if (IS("bytes")) return receive_hex(rest);
  if (IS("serve")) return counted && number < 1e6 && live_start((int)number, strtod(after, NULL));
  if (IS("sensor")) {
    char *space = rest + strcspn(rest, " ");
    number = strtod(space, NULL);
    *space = '\0';
    return sensor_attach(rest, number);
  }
  if (IS("send")) {
    serial_receive((const uint8_t *)rest, strlen(rest));
    serial_receive((const uint8_t *)"\n", 1);
  } else if (IS("run") && counted && !live_serving()) {
    world.until = world.now + (uint64_t)(number * 1e6);
    answer_due = true;
  } else if (IS("play") && world_in_lockstep() && !live_serving()) {
    answer_due = world.playing = true;
  } else if (IS("press") && counted) {
    world.released_at = world.now + (uint64_t)(number * 1e6);
  } else if (IS("stall") && counted) {
    world.now += (uint64_t)(number * 1e6);
  } else if (IS("stall-in-read") && counted) {
    sensor_stall_in_read((uint64_t)(number * 1e6), atoi(after));
  } else if (IS("clock") && counted) {
    world.origin = (uint32_t)(uint64_t)number - (uint32_t)world.now;
  } else if (IS("drift") && number > 0.1 && number < 10) {
    sensor_set_drift(number);
  } else if (IS("cut-power")) {
    flash_cut_power(counted && number < 1e6 ? (int)number : -1);
  } else if (IS("flip") && counted && number < WORLD_STORAGE_SIZE) {
    flash_flip((int)number);
  } else if (IS("decay")) {
    flash_decay();
  } else if (IS("id")) {
    world.board_id = strtoull(rest, NULL, 16);
  } else if (IS("brownout")) {
    sensor_power_cycle();
  } else if (IS("mid-read")) {
    bus_interrupt_read();
  } else {
    return false;
  }
  return true;
}

void control_obey(void) {
  static bool started;
  if (!started) setvbuf(stdin, NULL, _IONBF, 0); /* or poll() could not see what is waiting */
  started = true;
  if (answer_due) answer(true);
  answer_due = false;
  while (!world.ended && !answer_due) {
    char line[4096];
    if (!next_line(line, sizeof line)) {
      world.ended = true;
      world.powered = false;
      return;
    }
    char *rest = line + strcspn(line, " ");
    if (*rest) *rest++ = '\0';
    bool done = run_command(line, rest);
    if (!answer_due) answer(done);
    if (live_serving()) return;
  }
}
