/* What a person can ask of the board, by whatever way, and when each is refused. */
#include <string.h>

#include "board/loop.h"

#define USUAL_SECONDS 300
#define REPEAT_MICROS 10000000 /* after giving up a learn, a second undo this soon is the same one sent again */

static const struct {
  const char *code, *reason;
} REFUSALS[] = {
    [JUDDER_DONE] = {"ok", ""},
    [JUDDER_CONFIRM_IN_ALERT] = {"confirm", "the board is in alert, so it might learn a fault as normal"},
    [JUDDER_CONFIRM_SEVERE] = {"confirm", "the vibration has grown to a warning or to danger, so it may be a fault"},
    [JUDDER_CONFIRM_NO_ALERT] = {"confirm",
                                 "there has been no alert with this model, so there is nothing new to accept"},
    [JUDDER_CONFIRM_NEW_LENGTH] = {"confirm", "the board is learning already, and this would change when it ends"},
    [JUDDER_CONFIRM_NEVER_RAN] = {"confirm", "the machine has not been seen running, so the model would be of a stop"},
    [JUDDER_NO_LEARNER] = {"unsupported", "this firmware was built without the learner; train on a laptop and push"},
    [JUDDER_NO_STORAGE] = {"storage", "this board has no storage"},
    [JUDDER_FLASH_FAILED] = {"storage", "writing to flash failed"},
    [JUDDER_SENSOR_FAULT] = {"sensor", "there is no working sensor; check its wiring"},
    [JUDDER_OUT_OF_RANGE] = {"argument", "an option for learning is out of range"},
    [JUDDER_BUSY_LEARNING] = {"busy", "the board is learning or accepting; wait, or give that up with undo"},
    [JUDDER_BUSY_RECORDING] = {"busy", "the board is recording"},
    [JUDDER_NOT_WATCHING] = {"model", "the board is not watching with a model; learn or push one"},
    [JUDDER_VELOCITY_LIMIT] = {"velocity",
                               "the velocity is over the model's limit; to allow that, train with a higher one"},
    [JUDDER_NOTHING_TO_UNDO] = {"nothing", "the board holds no earlier model"},
    [JUDDER_NOTHING_TO_SILENCE] = {"nothing", "there is no alert"},
    [JUDDER_WORSENED] = {"worsened", "the alert got worse while it was being accepted"},
    [JUDDER_TOO_LARGE] = {"image", "the model has no room for another mode; learn or train again"},
    [JUDDER_UNUSABLE] = {"unsuited", "the machine shakes more than this sensor can measure"},
    [JUDDER_GIVEN_UP] = {"undone", "it was given up by undo"},
};

const char *judder_refusal_code(judder_refusal refusal) { return REFUSALS[refusal].code; }

const char *judder_refusal_reason(judder_refusal refusal) { return REFUSALS[refusal].reason; }

void judder_set_time(judder_board *board, uint32_t unix_seconds) {
  board->reset_time = unix_seconds > judder_uptime(board) ? unix_seconds - judder_uptime(board) : 0;
}

static judder_refusal check_ready(const judder_board *board) {
  if (!board->port->learner) return JUDDER_NO_LEARNER;
  if (!board->port->storage) return JUDDER_NO_STORAGE;
  if (board->recorder.phase) return JUDDER_BUSY_RECORDING;
  return board->sensor.health == JUDDER_HEALTH_OK ? JUDDER_DONE : JUDDER_SENSOR_FAULT;
}

/* A model takes the name that is given, or else that of the model before it, or else the board's. */
static judder_about describe(const judder_board *board, const char *name, uint8_t origin) {
  judder_about about = {.date = board->reset_time ? board->reset_time + judder_uptime(board) : 0, .origin = origin};
  if (!name && board->origin && board->model.about && *board->model.about->name) name = board->model.about->name;
  if (!name) name = board->name ? board->name : "";
  for (int i = 0; i < JUDDER_NAME_MAX && name[i]; i++) about.name[i] = judder_is_plain(name[i]) ? name[i] : '_';
  if (board->port->board_id) memcpy(about.board, board->id, sizeof board->id);
  return about;
}

/* Asking again for the same changes nothing, since a reply may have been lost. */
static judder_refusal change_length(judder_board *board, uint32_t seconds, bool confirmed) {
  judder_learning_job *job = &board->task.job;
  const bool waiting = judder_waits_for_machine(board) && !job->may_be_stopped;
  if (seconds == job->seconds && !waiting) return JUDDER_DONE;
  if (!confirmed) return waiting ? JUDDER_CONFIRM_NEVER_RAN : JUDDER_CONFIRM_NEW_LENGTH;
  if (waiting && seconds <= job->elapsed_seconds) job->may_be_stopped = true;
  job->seconds = job->end_seconds = seconds;
  judder_save_checkpoint(board);
  return JUDDER_DONE;
}

judder_refusal judder_learn(judder_board *board, const judder_learn_options *options, bool confirmed) {
  const judder_learn_options wanted = options ? *options : (judder_learn_options){0};
  const uint32_t usual = board->port->learn_seconds ? board->port->learn_seconds : USUAL_SECONDS;
  const uint32_t seconds = wanted.seconds ? wanted.seconds : usual;
  if (seconds > JUDDER_LEARN_SECONDS_MAX) return JUDDER_OUT_OF_RANGE;
  if (board->task.phase == JUDDER_ADDING_STATE) return JUDDER_BUSY_LEARNING;
  if (board->task.phase) return change_length(board, seconds, confirmed);
  const judder_refusal refusal = check_ready(board);
  if (refusal) return refusal;
  const bool alert = board->monitor.detector.verdict.alert;
  if (alert && !confirmed) return JUDDER_CONFIRM_IN_ALERT;
  board->task.job = (judder_learning_job){
      .seconds = seconds,
      .end_seconds = seconds,
      .may_be_stopped = confirmed && !alert, /* in an alert, what was confirmed is only that */
      .setup = wanted.setup,
      .about = describe(board, wanted.name, JUDDER_LEARNED),
  };
  if (wanted.setup.rate == 0) board->task.job.setup.rate = judder_default_rate(board);
  judder_start_learning(board);
  return board->task.phase ? JUDDER_DONE : JUDDER_OUT_OF_RANGE;
}

bool judder_over_velocity_limit(const judder_board *board) {
  const judder_detector *detector = &board->monitor.detector;
  return board->monitor.started && detector->verdict.alert && detector->rise.velocity > 0;
}

judder_refusal judder_accept(judder_board *board, bool confirmed) {
  if (board->task.phase) return board->task.phase == JUDDER_ADDING_STATE ? JUDDER_DONE : JUDDER_BUSY_LEARNING;
  const judder_refusal refusal = check_ready(board);
  if (refusal) return refusal;
  if (!board->origin || board->unsuited) return JUDDER_NOT_WATCHING;
  if (judder_over_velocity_limit(board)) return JUDDER_VELOCITY_LIMIT;
  const judder_verdict *verdict = &board->monitor.detector.verdict;
  const bool severe = verdict->alert && verdict->level >= JUDDER_WARNING;
  if (!confirmed && severe) return JUDDER_CONFIRM_SEVERE;
  if (!confirmed && board->evidence.model != board->model.id) return JUDDER_CONFIRM_NO_ALERT;
  board->task.job = (judder_learning_job){.about = describe(board, NULL, JUDDER_ACCEPTED)};
  board->task.confirmed_level = board->silenced = confirmed ? JUDDER_DANGER : JUDDER_CHANGED;
  judder_start_accepting(board);
  return JUDDER_DONE;
}

judder_refusal judder_undo(judder_board *board) {
  if (board->uptime < board->undo_ignored_until && !board->task.phase) return JUDDER_DONE;
  if (!board->task.phase) return judder_restore_model(board);
  judder_end_task(board, JUDDER_GIVEN_UP);
  board->undo_ignored_until = board->uptime + REPEAT_MICROS;
  return JUDDER_DONE;
}

judder_refusal judder_silence(judder_board *board) {
  const judder_verdict *verdict = &board->monitor.detector.verdict;
  if (!verdict->alert) return JUDDER_NOTHING_TO_SILENCE;
  if (verdict->level > board->silenced) board->silenced = verdict->level;
  board->status_due = 0;
  return JUDDER_DONE;
}
