/* The entry points, and the main loop's reading of the ring. */
#include <string.h>

#include "board/loop.h"

#define CHECK_INTERVAL 31250 /* microseconds between checks of what changes slowly: half of the LED's step */

void judder_start(judder_board *board, const judder_port *port) {
  memset(board, 0, sizeof *board);
  board->port = board->sampler.device.port = port;
  board->sampler.channel = &board->channel;
  board->clock = board->last_check = board->sampler.due = port->micros(port->context);
  board->status_due = JUDDER_STATUS_INTERVAL;
  board->listeners = (judder_listener){.context = port->context,
                                       .on_window = port->on_window,
                                       .on_samples = port->on_samples,
                                       .on_status = port->on_status,
                                       .on_command = port->on_command};
  board->samples_wanted = port->on_samples != NULL;
  judder_line id = judder_line_in(board->id, sizeof board->id);
  judder_line_add_hex(&id, (uint32_t)(port->board_id >> 32) & 0xFFFF, 4);
  judder_line_add_hex(&id, (uint32_t)port->board_id, 8);
  judder_report_boot(board);
  judder_open_model_store(board);
  judder_open_drift_store(board);
  judder_load_model(board);
  judder_resume_learning(board);
  judder_report_state(board);
}

void judder_subscribe(judder_board *board, judder_listener *listener) {
  judder_listener **link = &board->listeners.next;
  while (*link && *link != listener) link = &(*link)->next;
  if (!*link) listener->next = NULL;
  *link = listener;
  if (listener->on_samples) board->samples_wanted = true;
}

const char *judder_board_id(const judder_board *board) { return board->id; }

uint32_t judder_uptime(const judder_board *board) { return (uint32_t)(board->uptime / 1000000); }

judder_reset judder_last_reset(const judder_board *board) { return board->port->reset; }

void judder_set_name(judder_board *board, const char *name) { board->name = name; }

uint32_t judder_sample(judder_board *board) { return judder_sampler_run(&board->sampler); }

JUDDER_INLINE bool request_applied(const judder_board *board) {
  return board->sensor.sequence == board->request.sequence;
}

static void read_marker(judder_board *board, const int16_t *entry) {
  judder_sensor_status before = board->sensor;
  board->sensor.word = entry[1];
  uint32_t lost = (uint32_t)entry[2];
  board->position += lost;
  if (board->sensor.health != before.health) judder_report_sensor(board);
  if (board->sensor.kind != before.kind) {
    board->clock_ratio = 0;
    judder_monitor_reset(board);
    if (board->recorder.phase) {
      judder_recorder_stop(board);
    } else {
      judder_follow_model(board);
    }
  } else if (lost && request_applied(board)) {
    judder_monitor_gap(board);
    judder_count_gap(board, lost);
  }
  judder_report_state(board);
}

static void notify_samples(judder_board *board, const int16_t *samples, uint32_t count) {
  if (board->sensor.health == JUDDER_HEALTH_OK) JUDDER_NOTIFY(board, on_samples, board->position, samples, count);
  board->position += count;
}

/* Reads the ring up to the end of a window at most. Returns true if entries are left. */
static bool read_ring(judder_board *board) {
  judder_channel *channel = &board->channel;
  uint32_t head = judder_load(&channel->head), windows = board->monitor.windows;
  while (channel->tail != head && board->monitor.windows == windows) {
    uint32_t first = channel->tail % JUDDER_RING, count = 1;
    int16_t(*entries)[3] = channel->ring + first;
    if (entries[0][0] == JUDDER_MARKER) {
      read_marker(board, entries[0]);
    } else if (!request_applied(board)) {
      /* taken at a setting that is no longer wanted */
    } else if (board->recorder.phase) {
      if (!judder_recorder_take(board, entries[0])) return false;
    } else {
      uint32_t waiting = head - channel->tail;
      if (board->task.phase == JUDDER_CHOOSING_RANGE) {
        judder_ranging_take(board, entries[0]);
      } else if (judder_window_model(board) && !board->unsuited) {
        count = judder_monitor_take(board, entries, waiting < JUDDER_RING - first ? waiting : JUDDER_RING - first);
      }
      if (board->samples_wanted) notify_samples(board, entries[0], count);
    }
    judder_publish(&channel->tail, channel->tail + count);
  }
  return channel->tail != head;
}

bool judder_poll(judder_board *board) {
  uint32_t now = board->port->micros(board->port->context);
  board->uptime += now - board->clock;
  board->clock = now;

  uint32_t windows = board->monitor.windows;
  bool more = read_ring(board);
  more |= judder_console_poll(board);
  if (more || windows != board->monitor.windows || now - board->last_check >= CHECK_INTERVAL) {
    board->last_check = now;
    uint32_t clock_ratio = judder_load(&board->channel.clock_ratio);
    if (clock_ratio != board->clock_ratio) {
      board->clock_ratio = clock_ratio;
      judder_check_suits(board);
    }
    judder_recorder_check_timeout(board);
    judder_task_poll(board);
    judder_save_drift_if_due(board);
    if (board->evidence_lines) judder_send_evidence(board);
    judder_report_state(board);
  }
  return more;
}
