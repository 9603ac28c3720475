/* Gathers samples into windows, scores each and gives out its verdict. */
#include <string.h>

#include "board/loop.h"
#include "detect/steps.h"

#define LINE_BYTES_A_MS 9              /* that windows may take of the serial line's 11.5 */
#define HOLD_MS JUDDER_BURST_MEMORY_MS /* the longest that a fresh detector takes to raise an alert again */

void judder_monitor_gap(judder_board *board) {
  board->monitor.filled = 0;
  board->monitor.timed = false;
}

void judder_monitor_reset(judder_board *board) {
  judder_monitor_gap(board);
  board->monitor.started = false;
  board->monitor.detector.verdict.alert = false;
  board->monitor.detector.verdict.level = JUDDER_OK;
  board->monitor.held_ms = 0;
  board->silenced = JUDDER_OK;
}

void judder_monitor_suspend(judder_board *board) {
  board->monitor.started = false;
  board->monitor.held_ms = board->monitor.detector.verdict.alert ? HOLD_MS : 0;
}

void judder_monitor_rescale(judder_board *board) { board->monitor.g_per_count = 0; }

static uint32_t duration(const judder_board *board, uint32_t samples) {
  return (uint32_t)((float)samples * 1e6f / judder_sensor_setting(board).rate + 0.5f);
}

/* The first sample after a gap is as old as the queue behind it is long. Later windows follow from the rate. */
static void time_first_sample(judder_board *board) {
  judder_monitor *monitor = &board->monitor;
  uint32_t age = duration(board, judder_load(&board->channel.head) - board->channel.tail - 1);
  uint64_t start = board->uptime > age ? board->uptime - age : 0;
  monitor->start_ms = start / 1000;
  monitor->start_micros = (uint32_t)(start % 1000);
  monitor->timed = true;
}

/* Windows that come faster than the serial line can carry them are left out, but never a change of level. */
static void print_window(judder_board *board, const judder_window *window, bool level_changed) {
  judder_monitor *monitor = &board->monitor;
  if (window->time_ms < monitor->line_due_ms && !level_changed && !board->port->fast_serial) {
    monitor->skipped_lines++;
    return;
  }
  judder_line *line = judder_begin_line(board, "window");
  judder_line_window(line, window);
  if (monitor->skipped_lines) judder_line_uint(line, "skipped", monitor->skipped_lines);
  judder_send_line(board);
  monitor->skipped_lines = 0;
  monitor->line_due_ms = window->time_ms + line->size / LINE_BYTES_A_MS;
}

static void prepare_detector(judder_board *board) {
  judder_monitor *monitor = &board->monitor;
  const judder_port *port = board->port;
  float g_per_count = port->source ? port->source->g_per_count : board->setting.g_per_count;
  const judder_model *model = judder_window_model(board);
  if (!monitor->started) {
    judder_detector_restart(&monitor->detector, model, g_per_count);
    judder_monitor_rescale(board);
    monitor->started = true;
    monitor->scored_until_ms = monitor->start_ms;
    monitor->detector.scorer.network = port->network;
    monitor->detector.scorer.network_context = port->context;
  }
  if (monitor->g_per_count != g_per_count) {
    judder_features_set_scale(&monitor->detector.features, board->task.phase ? &port->learner->model : model,
                              g_per_count);
  }
  monitor->g_per_count = g_per_count;
  if (monitor->start_ms > monitor->scored_until_ms) {
    const uint64_t pause_ms = monitor->start_ms - monitor->scored_until_ms;
    judder_detector_pause(&monitor->detector, pause_ms < UINT32_MAX ? (uint32_t)pause_ms : UINT32_MAX);
  }
}

/* After snapshots the detector starts afresh. The alert from before them stands until it has had time to catch up. */
static void hold_alert(judder_board *board, judder_window *window, uint8_t level) {
  judder_monitor *monitor = &board->monitor;
  if (window->verdict.level >= level) {
    monitor->held_ms = 0;
    return;
  }
  monitor->held_ms = (uint16_t)judder_max(monitor->held_ms - (int32_t)monitor->detector.window_ms, 0);
  window->verdict.alert = true;
  window->verdict.level = level;
  monitor->detector.verdict = window->verdict;
  memcpy(window->cause, judder_newest_cause(board), sizeof window->cause);
}

static void score(judder_board *board) {
  judder_monitor *monitor = &board->monitor;
  const bool was_alert = monitor->detector.verdict.alert;
  const uint8_t level_before = monitor->detector.verdict.level;
  prepare_detector(board);
  judder_window window = {
      .index = monitor->windows++,
      .time_ms = monitor->start_ms,
      .verdict = board->task.phase ? judder_task_score(board, monitor->samples)
                                   : judder_detector_score(&monitor->detector, monitor->samples),
      .model = judder_window_model(board),
      .samples = monitor->samples,
      .g_per_count = monitor->g_per_count,
  };
  judder_detector_cause(&monitor->detector, window.cause);
  if (monitor->held_ms) hold_alert(board, &window, level_before);

  print_window(board, &window, window.verdict.level != level_before);
  JUDDER_NOTIFY(board, on_window, &window);
  if (window.verdict.alert) judder_remember_alert(board, &window, !was_alert);
  if (window.verdict.alert && !was_alert) judder_keep_evidence(board, &window);
  if (!window.verdict.alert || window.verdict.level > board->silenced) board->silenced = JUDDER_OK;
}

uint32_t judder_monitor_take(judder_board *board, int16_t (*samples)[3], uint32_t count) {
  judder_monitor *monitor = &board->monitor;
  const judder_model *model = judder_window_model(board);
  if (!monitor->timed) time_first_sample(board);
  uint32_t window = model->window, room = window - monitor->filled, taken = 0;
  for (; taken < count && taken < room && samples[taken][0] != JUDDER_MARKER; taken++) {
    int16_t *out = monitor->samples + monitor->filled + taken;
    for (unsigned i = 0; i < model->axes; i++, out += window) *out = samples[taken][model->axis[i]];
  }
  monitor->filled = (uint16_t)(monitor->filled + taken);
  if (taken == room) {
    const uint32_t micros = monitor->start_micros + duration(board, window);
    const uint64_t end_ms = monitor->start_ms + micros / 1000;
    if (board->sensor.health == JUDDER_HEALTH_OK) {
      score(board);
      monitor->scored_until_ms = end_ms;
    }
    monitor->filled = 0;
    monitor->start_ms = end_ms;
    monitor->start_micros = micros % 1000;
  }
  return taken;
}
