/* Runs the learner on the board's own samples: to learn a new model, or to add the present state to the one in force.
 * That model is replaced only at the end, and only if all has gone well. */
#include "board/loop.h"
#include "detect/image.h"
#include "dsp/arithmetic.h"

#define RANGING_SECONDS 2
#define RANGING_SAMPLES 400  /* by when the sensor's true rate, which the model takes, has been measured */
#define RANGE_HEADROOM 2     /* times the peak */
#define SETTLING_SECONDS 300 /* of learning, at most, that follow a machine's late start or a change of range */

#define ACCEPT_SECONDS 10
#define ACCEPT_BURSTS_SECONDS (2 * JUDDER_BURST_MEMORY_MS / 1000) /* by when their count has nearly settled */

static judder_learner *learner_of(const judder_board *board) { return board->port->learner; }

static void enter(judder_board *board, judder_task_phase phase) {
  board->task.phase = phase;
  board->task.peak = board->task.samples = board->task.clipped_windows = board->task.checked_windows = 0;
  board->task.saw_running = false;
  judder_monitor_reset(board);
  judder_follow_model(board);
}

void judder_end_task(judder_board *board, judder_refusal outcome) {
  const bool accepting = board->task.phase == JUDDER_ADDING_STATE;
  board->push_size = 0; /* an unfinished push may have been overwritten */
  judder_drop_checkpoints(board);
  if (accepting && outcome) { /* the detector has watched throughout, so its alert stands */
    board->task.phase = JUDDER_NO_TASK;
    board->silenced = JUDDER_OK;
  } else {
    enter(board, JUDDER_NO_TASK);
  }
  judder_report_outcome(board, accepting ? "accept" : "learn", outcome);
}

static bool append(void *store, const void *data, uint32_t size) { return judder_store_append(store, data, size); }

static judder_refusal replace_model(judder_board *board) {
  const struct {
    judder_section_header header;
    judder_about about;
  } section = {{{'i', 'n', 'f', 'o'}, sizeof(judder_about)}, board->task.job.about};
  if (!judder_learner_size(learner_of(board), sizeof section)) return JUDDER_TOO_LARGE;
  judder_model model = learner_of(board)->model;
  char reason[JUDDER_REASON_MAX];
  if (learner_of(board)->learned.sure.peak > model.peak) model.peak = learner_of(board)->learned.sure.peak;
  if (!judder_suits(board, &model, reason)) return JUDDER_UNUSABLE;
  /* This erases the model that `undo` restores, so it follows the checks. */
  if (!judder_store_begin(&board->store)) return JUDDER_FLASH_FAILED;
  const uint32_t size = judder_learner_write(learner_of(board), &section, sizeof section, append, &board->store);
  if (!size) return JUDDER_FLASH_FAILED;
  if (judder_model_open(&model, judder_store_appended(&board->store), size)) return JUDDER_UNUSABLE;
  return judder_commit_model(board) ? JUDDER_DONE : JUDDER_FLASH_FAILED;
}

/* Learning */

static void learn_for_longer(judder_learning_job *job) {
  const uint32_t end = job->elapsed_seconds + (uint32_t)judder_min((int32_t)job->seconds, SETTLING_SECONDS);
  if (end > job->end_seconds) job->end_seconds = end;
}

static void start_learner(judder_board *board, float resolution) {
  const judder_learning_job *job = &board->task.job;
  judder_learning_setup setup = job->setup;
  setup.rate = judder_sensor_setting(board).rate;
  if (setup.resolution == 0) setup.resolution = resolution;
  if (!setup.window) setup.window = judder_learner_window(setup.rate, (float)job->seconds);
  if (!setup.axis_bits) setup.axis_bits = 7;
  if (!judder_learner_start(learner_of(board), &setup)) {
    judder_end_task(board, JUDDER_OUT_OF_RANGE);
    return;
  }
  if (board->origin) judder_learner_keep_velocity_limits(learner_of(board), &board->model);
  enter(board, JUDDER_LEARNING_MODES);
  judder_save_checkpoint(board);
}

void judder_start_learning(judder_board *board) {
  enter(board, JUDDER_CHOOSING_RANGE);
  const judder_source *source = board->port->source;
  if (source) { /* which has no range to choose */
    start_learner(board, source->g_per_count);
  } else {
    judder_save_checkpoint(board);
  }
}

static int32_t peak_of(const int16_t *samples, uint32_t count) {
  int32_t lowest = 0, highest = 0;
  for (const int16_t *end = samples + count; samples != end; samples++) {
    lowest = judder_min(lowest, *samples);
    highest = judder_max(highest, *samples);
  }
  return judder_max(-lowest, highest);
}

void judder_ranging_take(judder_board *board, const int16_t *sample) {
  board->task.peak = (uint32_t)judder_max((int32_t)board->task.peak, peak_of(sample, 3));
  board->task.samples++;
}

static void poll_ranging(judder_board *board) {
  const judder_setting *widest = &board->setting;
  if ((float)board->task.samples < RANGING_SECONDS * widest->rate || board->task.samples < RANGING_SAMPLES) return;
  const float range = RANGE_HEADROOM * (float)board->task.peak * widest->g_per_count;
  start_learner(board, judder_plan_recording(board->port, board->sensor.kind, widest->rate, range).g_per_count);
}

/* A knock may clip, but a machine that clips in several windows in a row has outgrown the range. */
static void widen_if_outgrown(judder_board *board) {
  if (board->task.clipped_windows < JUDDER_IN_A_ROW || board->port->source) return;
  const judder_setting *now = &board->setting;
  const judder_setting wider = judder_plan_recording(board->port, board->sensor.kind, now->rate, 2 * now->range);
  if (wider.g_per_count <= now->g_per_count) return;
  judder_learner_coarsen(learner_of(board), wider.g_per_count);
  learn_for_longer(&board->task.job);
  enter(board, JUDDER_LEARNING_MODES);
}

bool judder_waits_for_machine(const judder_board *board) {
  const judder_learning_job *job = &board->task.job;
  return board->task.phase == JUDDER_LEARNING_MODES && job->elapsed_seconds >= job->end_seconds;
}

static void poll_learning(judder_board *board) {
  judder_task *task = &board->task;
  const judder_learner *learner = learner_of(board);
  widen_if_outgrown(board);
  if (!task->saw_running && task->checked_windows != learner->learned.steady_windows) {
    const bool was_stopped = task->checked_windows && judder_waits_for_machine(board);
    task->checked_windows = learner->learned.steady_windows;
    task->saw_running = judder_learner_saw_running(learner);
    if (task->saw_running && was_stopped && !task->job.may_be_stopped) learn_for_longer(&task->job);
  }
  const bool enough = learner->learned.steady_windows && (task->saw_running || task->job.may_be_stopped);
  if (enough && task->job.elapsed_seconds >= task->job.end_seconds) {
    judder_end_task(board, replace_model(board));
  } else if (task->job.elapsed_seconds >= task->checkpoint_due) {
    judder_save_checkpoint(board);
  }
}

/* Accepting */

void judder_start_accepting(judder_board *board) {
  judder_detector *detector = &board->monitor.detector;
  judder_learner_start_from(learner_of(board), &board->model);
  board->task.job.end_seconds = detector->alarm.bursts.alert ? ACCEPT_BURSTS_SECONDS : ACCEPT_SECONDS;
  board->task.phase = JUDDER_ADDING_STATE;
  judder_monitor_rescale(board);
}

static void poll_accepting(judder_board *board) {
  const judder_task *task = &board->task;
  if (judder_over_velocity_limit(board)) {
    judder_end_task(board, JUDDER_VELOCITY_LIMIT);
  } else if (board->monitor.detector.verdict.level > task->confirmed_level) {
    judder_end_task(board, JUDDER_WORSENED);
  } else if (board->sensor.health != JUDDER_HEALTH_OK && board->sensor.health != JUDDER_HEALTH_OVERFLOW) {
    judder_end_task(board, JUDDER_SENSOR_FAULT);
  } else if (judder_task_progress(board) == 100) {
    judder_end_task(board, replace_model(board));
  }
}

/* Both */

judder_verdict judder_task_score(judder_board *board, const int16_t *samples) {
  judder_task *task = &board->task;
  judder_detector *detector = &board->monitor.detector;
  const uint32_t elapsed_ms = task->spare_ms + detector->window_ms + detector->pause_ms;
  task->job.elapsed_seconds += elapsed_ms / 1000;
  task->spare_ms = elapsed_ms % 1000;
  const uint32_t clipped = judder_load(&board->channel.clipped);
  task->clipped_windows = clipped != task->clipped ? task->clipped_windows + 1 : 0;
  task->clipped = clipped;
  return judder_learner_add(learner_of(board), detector, samples);
}

uint8_t judder_task_progress(const judder_board *board) {
  const judder_learning_job *job = &board->task.job;
  if (!board->task.phase) return 0;
  const int32_t percent = (int32_t)((uint64_t)job->elapsed_seconds * 100 / job->end_seconds);
  if (board->task.phase != JUDDER_ADDING_STATE) return (uint8_t)judder_min(percent, 100);
  const int32_t steady = (int32_t)learner_of(board)->learned.steady_windows * 100 / JUDDER_ACCEPT_WINDOWS;
  return (uint8_t)judder_min(judder_min(percent, steady), 100);
}

void judder_task_poll(judder_board *board) {
  if (board->task.phase == JUDDER_CHOOSING_RANGE) {
    poll_ranging(board);
  } else if (board->task.phase == JUDDER_LEARNING_MODES) {
    poll_learning(board);
  } else if (board->task.phase == JUDDER_ADDING_STATE) {
    poll_accepting(board);
  }
}
