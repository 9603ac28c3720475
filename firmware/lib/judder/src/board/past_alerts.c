/* The last few alerts, for a program that was not listening on the serial line when they came. */
#include <string.h>

#include "board/loop.h"

void judder_remember_alert(judder_board *board, const judder_window *window, bool began) {
  board->past.count += began;
  judder_past_alert *alert = &board->past.alerts[(board->past.count - 1) % JUDDER_PAST_ALERTS];
  if (began) alert->first_ms = window->time_ms;
  alert->last_ms = window->time_ms;
  if (!began && window->verdict.level <= alert->worst.level) return;
  alert->worst = window->verdict;
  memcpy(alert->cause, window->cause, sizeof alert->cause);
}

const char *judder_newest_cause(const judder_board *board) {
  return board->past.alerts[(board->past.count - 1) % JUDDER_PAST_ALERTS].cause;
}

bool judder_command_past(judder_board *board, const judder_command *command) {
  uint32_t back = 0;
  if (!judder_read_uint(command, "back", 0, JUDDER_PAST_ALERTS, &back)) {
    return judder_reply_error(board, command, "argument", "back is 0 to 8");
  }
  back += board->monitor.detector.verdict.alert; /* one that still lasts is not past */
  if (back >= board->past.count || back >= JUDDER_PAST_ALERTS) {
    return judder_reply_error(board, command, "nothing", "the board remembers no such alert");
  }
  const judder_past_alert *alert = &board->past.alerts[(board->past.count - 1 - back) % JUDDER_PAST_ALERTS];
  judder_line *line = judder_begin_reply(board, command);
  judder_line_seconds(line, "first", alert->first_ms);
  judder_line_seconds(line, "last", alert->last_ms);
  judder_line_uint(line, "uptime", judder_uptime(board));
  judder_line_level(line, alert->worst.level);
  judder_line_text(line, "cause", alert->cause);
  judder_line_sizes(line, &alert->worst);
  return judder_send_reply(board);
}
