/* Which model is in force, and how the sensor is set. */
#include <string.h>

#include "board/loop.h"

/* docs/protocol.md gives the layout. The image follows it. */
typedef struct {
  uint32_t magic, version, sequence;
  uint32_t size;  /* of the image */
  uint32_t build; /* marks the firmware and built-in model under which it was pushed */
  uint32_t reserved[2], crc;
} model_record;

static const judder_store_layout LAYOUT = {0x5453444Au /* "JDST" */, 1, 0, JUDDER_STORAGE_SIZE / 2,
                                           sizeof(model_record),     2};

static uint32_t build_mark(const judder_port *port) {
  uint32_t model_id = 0;
  if (port->built_in && port->built_in_size >= 4) {
    memcpy(&model_id, (const uint8_t *)port->built_in + port->built_in_size - 4, 4);
  }
  return model_id ^ port->build_id;
}

void judder_open_model_store(judder_board *board) {
  judder_store_load(&board->store, board, &LAYOUT);
  const model_record *record = board->store.record;
  if (record && board->port->built_in && record->build != build_mark(board->port)) judder_store_erase(&board->store);
}

bool judder_commit_model(judder_board *board) {
  model_record record = {.size = board->store.appended, .build = build_mark(board->port)};
  if (!judder_store_commit(&board->store, &record)) return false;
  judder_load_model(board);
  return true;
}

void judder_load_model(judder_board *board) {
  const model_record *record = board->store.record;
  board->origin = record ? JUDDER_ORIGIN_STORED : board->port->built_in ? JUDDER_ORIGIN_BUILT_IN : JUDDER_ORIGIN_NONE;
  board->model_error = 0;
  if (board->origin) {
    board->model_error = record ? judder_model_open(&board->model, record + 1, record->size)
                                : judder_model_open(&board->model, board->port->built_in, board->port->built_in_size);
  }
  /* No falling back: the model that this one replaced may be of another machine. */
  if (board->model_error) board->origin = JUDDER_ORIGIN_NONE;
  if (board->origin) judder_match_drift(board);
  board->undo_ignored_until = board->status_due = 0;
  judder_monitor_reset(board);
  judder_follow_model(board);
}

/* The first stored model replaced the built-in one. */
static bool replaced_built_in(const judder_board *board) {
  const model_record *record = board->store.record;
  return record && record->sequence == 0 && board->port->built_in && !judder_store_was_reverted(&board->store);
}

bool judder_open_previous_model(const judder_board *board, judder_model *model) {
  if (replaced_built_in(board)) return !judder_model_open(model, board->port->built_in, board->port->built_in_size);
  if (!judder_store_has_older(&board->store) && !judder_store_was_reverted(&board->store)) return false;
  const model_record *record = (const model_record *)judder_store_appended(&board->store) - 1;
  return record->size <= JUDDER_IMAGE_MAX && !judder_model_open(model, record + 1, record->size);
}

judder_refusal judder_restore_model(judder_board *board) {
  judder_model previous;
  if (judder_store_was_reverted(&board->store) || !judder_open_previous_model(board, &previous)) {
    return JUDDER_NOTHING_TO_UNDO;
  }
  board->push_size = 0;
  const bool reverted = judder_store_revert(&board->store);
  judder_load_model(board);
  return reverted ? JUDDER_DONE : JUDDER_FLASH_FAILED;
}

uint32_t judder_model_id(const judder_board *board) { return board->origin ? board->model.id : 0; }

const judder_model *judder_window_model(const judder_board *board) {
  if (board->task.phase == JUDDER_LEARNING_MODES) return &board->port->learner->model;
  return board->origin && board->task.phase != JUDDER_CHOOSING_RANGE ? &board->model : NULL;
}

bool judder_suits(const judder_board *board, const judder_model *model, char reason[JUDDER_REASON_MAX]) {
  if (!board->sensor.kind || board->sensor.health == JUDDER_HEALTH_ABSENT) return true;
  const judder_setting setting = judder_plan_model(board->port, board->sensor.kind, model);
  return judder_plan_suits(board->port, &setting, judder_clock_ratio(board), model, reason);
}

float judder_default_rate(const judder_board *board) {
  if (board->origin) return board->model.rate;
  if (board->port->record_rate > 0) return board->port->record_rate;
  return judder_sensor_driver(board->sensor.kind) ? judder_sensor_bus(board->sensor.kind)->usual_rate : 400;
}

void judder_follow_model(judder_board *board) {
  unsigned sensor = board->sensor.kind;
  if (!sensor || board->recorder.phase) return;
  /* With no model the sensor runs all the same, so that its health and true rate are known. It runs slowly enough, if
   * it can, for a listener to pass its samples on. */
  float rate = board->idle_rate > 0 ? board->idle_rate : judder_default_rate(board);
  if (board->idle_rate <= 0 && rate > JUDDER_STREAM_RATE_MAX) rate = JUDDER_STREAM_RATE_MAX;
  float range = board->idle_range > 0 ? board->idle_range : JUDDER_WIDEST_RANGE;
  if (board->task.phase == JUDDER_CHOOSING_RANGE) {
    rate = board->task.job.setup.rate;
    range = JUDDER_WIDEST_RANGE;
  }
  const judder_model *model = judder_window_model(board);
  judder_set_sensor(board, model ? judder_plan_model(board->port, sensor, model)
                                 : judder_plan_recording(board->port, sensor, rate, range));
  judder_check_suits(board);
}

void judder_set_idle(judder_board *board, float rate, float range) {
  bool changed = rate != board->idle_rate || range != board->idle_range;
  board->idle_rate = rate;
  board->idle_range = range;
  if (changed && !board->origin && !board->task.phase) judder_follow_model(board);
}

void judder_set_sensor(judder_board *board, judder_setting setting) {
  board->setting = setting;
  board->position++;
  judder_publish(&board->channel.millihertz, (uint32_t)(setting.rate * 1000 + 0.5f));
  board->request.range_index = setting.range_index;
  board->request.snapshots = board->recorder.phase == JUDDER_TAKING_SNAPSHOTS;
  board->request.made = 1;
  do board->request.sequence++;
  while (board->request.sequence == board->sensor.sequence);
  const judder_model *model = judder_window_model(board);
  bool short_window = model && !board->recorder.phase && model->window < JUDDER_FROZEN_AFTER;
  judder_publish(&board->channel.frozen_after, short_window ? model->window : JUDDER_FROZEN_AFTER);
  judder_publish(&board->channel.request, board->request.word);
  judder_monitor_gap(board);
}

void judder_check_suits(judder_board *board) {
  const judder_model *model = judder_window_model(board);
  if (!model || !board->sensor.kind || board->recorder.phase) return;
  char reason[JUDDER_REASON_MAX];
  board->unsuited = !judder_plan_suits(board->port, &board->setting, judder_clock_ratio(board), model, reason);
  if (board->unsuited) judder_monitor_reset(board);
}

float judder_clock_ratio(const judder_board *board) { return (float)board->clock_ratio / JUDDER_CLOCK_RATIO_ONE; }

judder_setting judder_sensor_setting(const judder_board *board) {
  judder_setting setting = board->setting;
  if (board->clock_ratio) setting.rate *= judder_clock_ratio(board);
  return setting;
}
