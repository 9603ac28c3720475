/* Sends raw samples, as a stream or as snapshots, after measuring the peak for a second to choose a range that will not
 * clip. */
#include <string.h>

#include "board/loop.h"

static void begin_phase(judder_board *board, bool ranging, float rate, float range) {
  judder_recorder *recorder = &board->recorder;
  const judder_setting planned = judder_plan_recording(board->port, board->sensor.kind, rate, range);
  const bool snapshots = !ranging && planned.rate > JUDDER_STREAM_RATE_MAX;
  recorder->phase = ranging ? JUDDER_RANGING : snapshots ? JUDDER_TAKING_SNAPSHOTS : JUDDER_STREAMING;
  recorder->snapshot = (judder_snapshot){0};
  if (snapshots) judder_monitor_suspend(board); /* they overwrite the detector */
  judder_set_sensor(board, planned);
  const judder_setting *setting = &board->setting;
  recorder->index = recorder->held = 0;
  recorder->peak = 0;
  recorder->total = (uint32_t)((ranging ? 1 : recorder->seconds) * setting->rate + 0.5f);
  if (!recorder->total) recorder->total = 1;
  recorder->lost_before = board->lost;
  recorder->clipped_before = judder_load(&board->channel.clipped);
  if (ranging) return;

  /* A slow sensor still sends several lines a second. */
  uint32_t eighth = (uint32_t)setting->rate / 8 + 1;
  recorder->line_samples = (uint8_t)(eighth < JUDDER_SAMPLES_A_LINE ? eighth : JUDDER_SAMPLES_A_LINE);
  judder_line *line = judder_begin_line(board, "recording");
  judder_line_text(line, "sensor", judder_sensor_name(board->port, board->sensor.kind));
  judder_line_real(line, "rate", setting->rate);
  judder_line_real(line, "range", setting->range);
  judder_line_real(line, "scale", setting->g_per_count);
  if (snapshots) judder_line_uint(line, "snapshot", judder_snapshot_length(board));
  judder_send_line(board);
}

void judder_recorder_start(judder_board *board, float seconds, float rate, float range, uint32_t timeout) {
  board->recorder.seconds = seconds;
  board->recorder.timeout = timeout;
  bool ranging = range == 0 && !board->port->source;
  begin_phase(board, ranging, rate, ranging ? JUDDER_WIDEST_RANGE : range);
}

void judder_send_samples(judder_board *board, uint32_t index, uint32_t count) {
  judder_line *line = judder_begin_line(board, "samples");
  judder_line_uint(line, "index", index);
  judder_line_base64(line, "data", board->recorder.samples, count * sizeof *board->recorder.samples);
  if (!judder_send_line(board)) board->lost += count;
}

static void send_held(judder_board *board) {
  judder_recorder *recorder = &board->recorder;
  if (recorder->held) judder_send_samples(board, recorder->index - recorder->held, recorder->held);
  recorder->held = 0;
}

void judder_recorder_stop(judder_board *board) {
  judder_recorder *recorder = &board->recorder;
  if (!recorder->phase) return;
  send_held(board);
  judder_line *line = judder_begin_line(board, "recorded");
  judder_line_uint(line, "samples", recorder->phase == JUDDER_RANGING ? 0 : recorder->index);
  judder_line_real(line, "rate", judder_sensor_setting(board).rate);
  judder_line_uint(line, "lost", board->lost - recorder->lost_before);
  judder_line_uint(line, "clipped", judder_load(&board->channel.clipped) - recorder->clipped_before);
  judder_send_line(board);
  recorder->phase = JUDDER_NOT_RECORDING;
  judder_follow_model(board);
}

void judder_recorder_check_timeout(judder_board *board) {
  const judder_recorder *recorder = &board->recorder;
  if (!recorder->phase || !recorder->timeout) return;
  if (board->uptime - board->heard_at > (uint64_t)recorder->timeout * 1000000) judder_recorder_stop(board);
}

void judder_count_gap(judder_board *board, uint32_t lost) {
  judder_recorder *recorder = &board->recorder;
  const bool pause = recorder->phase == JUDDER_TAKING_SNAPSHOTS && !recorder->snapshot.stored;
  if (!pause) board->lost += lost;
  if (recorder->phase < JUDDER_STREAMING) return;
  send_held(board);
  recorder->snapshot.stored = 0; /* a broken snapshot starts again */
  const uint32_t left = recorder->index < recorder->total ? recorder->total - recorder->index : 0;
  recorder->index += lost < left ? lost : left;
  if (lost < left) return;
  if (!pause) recorder->lost_before += lost - left; /* those fell after the end */
  judder_recorder_stop(board);
}

static void track_peak(judder_board *board, const int16_t *sample) {
  judder_recorder *recorder = &board->recorder;
  for (int axis = 0; axis < 3; axis++) {
    int32_t size = sample[axis] < 0 ? -sample[axis] : sample[axis];
    if (size > recorder->peak) recorder->peak = size;
  }
  if (++recorder->index < recorder->total) return;
  begin_phase(board, false, board->setting.rate, 2 * (float)recorder->peak * board->setting.g_per_count);
}

static void stream(judder_board *board, const int16_t *sample) {
  judder_recorder *recorder = &board->recorder;
  memcpy(recorder->samples[recorder->held++], sample, sizeof *recorder->samples);
  recorder->index++;
  if (recorder->held == recorder->line_samples) send_held(board);
  if (recorder->index == recorder->total) judder_recorder_stop(board);
}

bool judder_recorder_take(judder_board *board, const int16_t *sample) {
  if (board->recorder.phase == JUDDER_TAKING_SNAPSHOTS) return judder_snapshot_take(board, sample);
  if (board->recorder.phase == JUDDER_RANGING) {
    track_peak(board, sample);
  } else {
    stream(board, sample);
  }
  return true;
}
