/* The serial line: sends lines and replies, and gathers typed bytes into commands. */
#include "board/loop.h"

#define ENDING_SIZE (sizeof " *0000\r\n" - 1)

judder_line *judder_begin_line(judder_board *board, const char *word) {
  board->line = judder_line_in(board->output, sizeof board->output - ENDING_SIZE);
  judder_line_add(&board->line, word);
  return &board->line;
}

bool judder_send_line(judder_board *board) {
  const judder_port *port = board->port;
  judder_line *line = &board->line;
  if (!port->serial_write) return false;
  const uint32_t checksum = judder_crc32(0, line->text, line->size) & 0xFFFF;
  line->room += ENDING_SIZE;
  judder_line_add(line, " *");
  judder_line_add_hex(line, checksum, 4);
  judder_line_add(line, "\r\n");
  return port->serial_write(port->context, line->text, line->size) == 0;
}

judder_line *judder_begin_reply(judder_board *board, const judder_command *command) {
  judder_line_text(judder_begin_line(board, "ok"), "command", command->word);
  return &board->line;
}

bool judder_send_reply(judder_board *board) {
  judder_send_line(board); /* a command whose reply is lost is sent again */
  return true;
}

bool judder_reply_ok(judder_board *board, const judder_command *command) {
  judder_begin_reply(board, command);
  return judder_send_reply(board);
}

bool judder_reply_error(judder_board *board, const judder_command *command, const char *code, const char *reason) {
  judder_line *line = judder_begin_line(board, "error");
  judder_line_text(line, "command", command->word);
  judder_line_text(line, "code", code);
  judder_line_text(line, "reason", reason);
  return judder_send_reply(board);
}

bool judder_reply_refusal(judder_board *board, const judder_command *command, judder_refusal refusal) {
  if (!refusal) return judder_reply_ok(board, command);
  return judder_reply_error(board, command, judder_refusal_code(refusal), judder_refusal_reason(refusal));
}

bool judder_reply_storage_error(judder_board *board, const judder_command *command) {
  return judder_reply_refusal(board, command, board->port->storage ? JUDDER_FLASH_FAILED : JUDDER_NO_STORAGE);
}

bool judder_read_uint(const judder_command *command, const char *key, uint32_t least, uint32_t most, uint32_t *value) {
  const char *text = judder_command_field(command, key);
  return !text || (judder_parse_uint(text, 10, value) && *value >= least && *value <= most);
}

bool judder_read_real(const judder_command *command, const char *key, float least, float most, float *value) {
  const char *text = judder_command_field(command, key);
  return !text || (judder_parse_real(text, value) && *value >= least && *value <= most);
}

static bool handle_line(judder_board *board, size_t size) {
  judder_command command;
  if (size > JUDDER_COMMAND_MAX || !judder_command_parse(&command, board->input, size)) {
    command.word = "?";
    return judder_reply_error(board, &command, "corrupt",
                              "the line is damaged or too long; type help for the commands");
  }
  if (judder_handle_command(board, &command)) return true;
  for (const judder_listener *listener = &board->listeners; listener; listener = listener->next) {
    if (listener->on_command && listener->on_command(listener->context, &command)) return true;
  }
  return judder_reply_error(board, &command, "unknown", "there is no such command; type help");
}

bool judder_console_poll(judder_board *board) {
  const judder_port *port = board->port;
  if (!port->serial_read) return false;
  /* Bounded, so that a flood of input cannot hold up the scoring. */
  for (int i = 0; i <= JUDDER_COMMAND_MAX; i++) {
    int byte = port->serial_read(port->context);
    if (byte < 0) return false;
    if (byte != '\r' && byte != '\n') {
      if (board->typed <= JUDDER_COMMAND_MAX) board->input[board->typed++] = (char)byte;
      continue;
    }
    board->heard_at = board->uptime;
    if (board->typed) {
      handle_line(board, board->typed);
      board->typed = 0;
      break;
    }
  }
  return true;
}
