/* The table of the core's commands, and those for its status and recording. Each replies once, and returns true. */
#include <string.h>

#include "board/loop.h"

#define RECORDING_MAX 4e9f /* samples, so that an index fits 32 bits */

static bool status(judder_board *board, const judder_command *command) {
  (void)command;
  judder_report_status(board);
  return true;
}

static bool help(judder_board *board, const judder_command *command) {
  judder_line *line = judder_begin_reply(board, command);
  judder_line_add(
      line,
      " commands=\"status, record [seconds=S] [rate=HZ] [range=G] [timeout=S], stop, push size=BYTES, "
      "chunk offset=N data=BASE64, commit id=HEX, forget, learn [seconds=S], accept, undo, silence, evidence, past, "
      "pull");
  for (const judder_listener *listener = &board->listeners; listener; listener = listener->next) {
    if (!listener->commands) continue;
    judder_line_add(line, ", ");
    judder_line_add(line, listener->commands);
  }
  judder_line_add(line, "\"");
  return judder_send_reply(board);
}

static bool record(judder_board *board, const judder_command *command) {
  float seconds = 10, rate = judder_default_rate(board), range = 0, timeout = 0;
  const unsigned health = board->sensor.health, sensor = board->sensor.kind;
  const float widest = sensor ? judder_plan_recording(board->port, sensor, rate, JUDDER_WIDEST_RANGE).range : 0;
  if (!judder_read_real(command, "seconds", 0.001f, 1e6f, &seconds) ||
      !judder_read_real(command, "rate", 1, 1e6f, &rate) ||
      !judder_read_real(command, "range", 0.001f, widest > 16 ? widest : 16, &range) ||
      !judder_read_real(command, "timeout", 1, 3600, &timeout)) {
    return judder_reply_error(
        board, command, "argument",
        "seconds is up to 1000000, rate 1 to 1000000, range up to the sensor's, and timeout 1 to 3600");
  }
  if (!sensor || (health > JUDDER_HEALTH_OK && health != JUDDER_HEALTH_OVERFLOW)) {
    return judder_reply_refusal(board, command, JUDDER_SENSOR_FAULT);
  }
  if (seconds * judder_plan_recording(board->port, sensor, rate, range).rate > RECORDING_MAX) {
    return judder_reply_error(board, command, "argument", "seconds times the rate is up to 4000000000");
  }
  judder_reply_ok(board, command);
  judder_recorder_start(board, seconds, rate, range, (uint32_t)timeout);
  return true;
}

static bool stop(judder_board *board, const judder_command *command) {
  judder_recorder_stop(board);
  return judder_reply_ok(board, command);
}

#define KEYS_MAX 8

static const struct {
  const char *word;
  bool (*handle)(judder_board *board, const judder_command *command);
  bool needs_idle; /* it would spoil a learn or an accept that is under way */
  const char *keys[KEYS_MAX];
} COMMANDS[] = {
    {"status", status, false, {NULL}},
    {"help", help, false, {NULL}},
    {"record", record, true, {"seconds", "rate", "range", "timeout"}},
    {"stop", stop, false, {NULL}},
    {"push", judder_command_push, true, {"size"}},
    {"chunk", judder_command_chunk, true, {"offset", "data"}},
    {"commit", judder_command_commit, true, {"id"}},
    {"forget", judder_command_forget, true, {NULL}},
    {"learn",
     judder_command_learn,
     false,
     {"seconds", "name", "confirm", "time", "rate", "window", "axes", "resolution"}},
    {"accept", judder_command_accept, false, {"confirm", "time"}},
    {"undo", judder_command_undo, false, {NULL}},
    {"silence", judder_command_silence, false, {NULL}},
    {"evidence", judder_command_evidence, false, {NULL}},
    {"past", judder_command_past, false, {"back"}},
    {"pull", judder_command_pull, false, {"offset", "previous"}},
};

bool judder_handle_command(judder_board *board, const judder_command *command) {
  for (size_t i = 0; i < sizeof COMMANDS / sizeof *COMMANDS; i++) {
    if (strcmp(command->word, COMMANDS[i].word) != 0) continue;
    int known = 0;
    for (int k = 0; k < KEYS_MAX && COMMANDS[i].keys[k]; k++)
      known += judder_command_field(command, COMMANDS[i].keys[k]) != NULL;
    if (COMMANDS[i].needs_idle && board->task.phase) return judder_reply_refusal(board, command, JUDDER_BUSY_LEARNING);
    if (known == command->count) return COMMANDS[i].handle(board, command);
    return judder_reply_error(board, command, "argument", "the command has no such field; type help");
  }
  return false;
}
