/* The serial commands for learn, accept, undo, silence and evidence, as docs/protocol.md describes them. */
#include "board/loop.h"

static bool read_time_and_confirm(judder_board *board, const judder_command *command, uint32_t *confirm) {
  uint32_t time = 0;
  if (!judder_read_uint(command, "time", 0, UINT32_MAX, &time) || !judder_read_uint(command, "confirm", 0, 1, confirm))
    return false;
  if (time) judder_set_time(board, time);
  return true;
}

bool judder_command_learn(judder_board *board, const judder_command *command) {
  judder_learn_options options = {.name = judder_command_field(command, "name")};
  uint32_t confirm = 0, window = 0, axes = 0;
  if (!read_time_and_confirm(board, command, &confirm) ||
      !judder_read_uint(command, "seconds", 1, JUDDER_LEARN_SECONDS_MAX, &options.seconds) ||
      !judder_read_uint(command, "window", 16, JUDDER_WINDOW_MAX, &window) ||
      !judder_read_uint(command, "axes", 1, 7, &axes) ||
      !judder_read_real(command, "rate", 1, 1e6f, &options.setup.rate) ||
      !judder_read_real(command, "resolution", 1e-9f, 1000, &options.setup.resolution)) {
    return judder_reply_error(board, command, "argument",
                              "seconds is a whole number up to 31536000, rate from 1, window 16 to 1024, axes 1 to 7, "
                              "resolution 1e-9 to 1000, and confirm 0 or 1");
  }
  options.setup.window = (uint16_t)window;
  options.setup.axis_bits = (uint16_t)axes;
  return judder_reply_refusal(board, command, judder_learn(board, &options, confirm));
}

bool judder_command_accept(judder_board *board, const judder_command *command) {
  uint32_t confirm = 0;
  if (!read_time_and_confirm(board, command, &confirm)) {
    return judder_reply_error(board, command, "argument", "confirm is 0 or 1, and time is in Unix seconds");
  }
  return judder_reply_refusal(board, command, judder_accept(board, confirm));
}

bool judder_command_undo(judder_board *board, const judder_command *command) {
  return judder_reply_refusal(board, command, judder_undo(board));
}

bool judder_command_silence(judder_board *board, const judder_command *command) {
  return judder_reply_refusal(board, command, judder_silence(board));
}

bool judder_command_evidence(judder_board *board, const judder_command *command) {
  if (!judder_last_evidence(board)) {
    return judder_reply_error(board, command, "nothing", "there has been no alert since the reset");
  }
  judder_queue_evidence(board);
  return judder_reply_ok(board, command);
}
