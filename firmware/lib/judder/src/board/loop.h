/* How the parts of the main loop call each other. Nothing outside the core includes this. */
#ifndef JUDDER_LOOP_H
#define JUDDER_LOOP_H

#include "judder.h"

#define JUDDER_STATUS_INTERVAL 5000000 /* microseconds */
#define JUDDER_STREAM_RATE_MAX 1100    /* Hz that the serial line can carry */
#define JUDDER_WIDEST_RANGE 1e9f       /* g: asks for the widest that the sensor has */

/* Calls one of judder_listener's callbacks on every listener that has it. */
#define JUDDER_NOTIFY(board, callback, ...)                                        \
  for (const judder_listener *each = &(board)->listeners; each; each = each->next) \
    if (each->callback) each->callback(each->context, __VA_ARGS__)

/* plan.c */

const char *judder_sensor_name(const judder_port *port, unsigned sensor);
/* The nearest rate, which is one that can be streamed if `rate` can and the sensor has such a one; and the narrowest
 * range that covers `range` g, or else the widest. */
judder_setting judder_plan_recording(const judder_port *port, unsigned sensor, float rate, float range);
/* The setting nearest to the one that the model was trained with. */
judder_setting judder_plan_model(const judder_port *port, unsigned sensor, const judder_model *model);
/* Writes `reason` only when it returns false. `clock_ratio` is as judder_clock_ratio gives it. */
bool judder_plan_suits(const judder_port *port, const judder_setting *setting, float clock_ratio,
                       const judder_model *model, char reason[JUDDER_REASON_MAX]);

/* setup.c */

/* Finds the stored model, and erases it if a built-in one has been flashed since. */
void judder_open_model_store(judder_board *board);
/* Starts on the stored model, or else the built-in one. */
void judder_load_model(judder_board *board);
/* Keeps the image that has been appended to the store, and starts on it. Returns false if the flash failed. */
bool judder_commit_model(judder_board *board);
/* Goes back to the model before the stored one. */
judder_refusal judder_restore_model(judder_board *board);
/* Opens the model that was last replaced or undone. Returns false if the board no longer holds it. */
bool judder_open_previous_model(const judder_board *board, judder_model *model);
/* The model that windows are cut for: the learner's while it learns, or else the one in force; or NULL. */
const judder_model *judder_window_model(const judder_board *board);
/* Whether a model that is not yet in force would suit the sensor. Writes `reason` only if not. */
bool judder_suits(const judder_board *board, const judder_model *model, char reason[JUDDER_REASON_MAX]);
/* Sets the sensor for the model, unless a recording has it. */
void judder_follow_model(judder_board *board);
/* Samples are ignored from now until the sampler has applied the setting. */
void judder_set_sensor(judder_board *board, judder_setting setting);
void judder_check_suits(judder_board *board);
/* The sensor's true rate over its nominal one, or 0 if that is not yet known. */
float judder_clock_ratio(const judder_board *board);
float judder_default_rate(const judder_board *board);

/* monitor.c */

/* Takes ring entries up to the first marker or the end of a window, and returns how many. */
uint32_t judder_monitor_take(judder_board *board, int16_t (*samples)[3], uint32_t count);
void judder_monitor_gap(judder_board *board);
void judder_monitor_reset(judder_board *board);   /* also drops the alert and its evidence */
void judder_monitor_suspend(judder_board *board); /* frees most of the detector's memory, and keeps the alert */
void judder_monitor_rescale(judder_board *board); /* has the features' factors worked out again for the next window */

/* drift.c */

void judder_open_drift_store(judder_board *board);
/* Call it when the model changes. Each mode that is new gets its saved drift, or else none. */
void judder_match_drift(judder_board *board);
void judder_save_drift_if_due(judder_board *board);

/* actions.c */

bool judder_over_velocity_limit(const judder_board *board);

/* learning.c. The two that start take their job from board->task. */

void judder_start_learning(judder_board *board);
void judder_start_accepting(judder_board *board);
void judder_ranging_take(judder_board *board, const int16_t *sample);
/* Takes the place of judder_detector_score. */
judder_verdict judder_task_score(judder_board *board, const int16_t *samples);
/* Moves on to the next phase, saves a checkpoint or ends, when that is due. */
void judder_task_poll(judder_board *board);
uint8_t judder_task_progress(const judder_board *board); /* percent */
/* Whether learning has had its time, and goes on only because it has not seen the machine run steadily. */
bool judder_waits_for_machine(const judder_board *board);
void judder_end_task(judder_board *board, judder_refusal outcome);

/* checkpoint.c */

void judder_save_checkpoint(judder_board *board);
void judder_drop_checkpoints(judder_board *board);
/* Goes on with any learning that a reset cut short. */
void judder_resume_learning(judder_board *board);

/* button.c */

/* The LED's pattern during a long press, as in report.c; otherwise 0. */
uint16_t judder_button_blink(const judder_board *board);

/* alert_spectrum.c */

void judder_keep_evidence(judder_board *board, const judder_window *window);
void judder_queue_evidence(judder_board *board);
/* Sends the next of board->evidence_lines, if the port has room. Together they are more than its buffer may hold. */
void judder_send_evidence(judder_board *board);

/* past_alerts.c */

void judder_remember_alert(judder_board *board, const judder_window *window, bool began);
/* Of the newest alert, at its worst. */
const char *judder_newest_cause(const judder_board *board);
bool judder_command_past(judder_board *board, const judder_command *command);

/* recorder.c */

/* `range` is in g; with 0 the board first measures the peak. `timeout` is as in judder_recorder. */
void judder_recorder_start(judder_board *board, float seconds, float rate, float range, uint32_t timeout);
void judder_recorder_check_timeout(judder_board *board);
/* Returns false if the sample must stay in the ring for now. */
bool judder_recorder_take(judder_board *board, const int16_t *sample);
/* Adds to board->lost too, with or without a recording. A pause between two snapshots is no loss. */
void judder_count_gap(judder_board *board, uint32_t lost);
void judder_recorder_stop(judder_board *board);
/* Sends the first `count` of the recorder's `samples`. */
void judder_send_samples(judder_board *board, uint32_t index, uint32_t count);

/* snapshots.c */

uint32_t judder_snapshot_length(const judder_board *board); /* samples */
/* As judder_recorder_take. */
bool judder_snapshot_take(judder_board *board, const int16_t *sample);

/* report.c */

void judder_report_boot(judder_board *board);
void judder_report_sensor(judder_board *board);
void judder_report_status(judder_board *board);
void judder_report_outcome(judder_board *board, const char *action, judder_refusal outcome);
/* Works out the state, reports it when it changes or is due, and sets the buzzer and LED. */
void judder_report_state(judder_board *board);

/* console.c */

/* Handles at most one command. Returns true if more input may be waiting. */
bool judder_console_poll(judder_board *board);
/* Each leaves `value` alone if the field is absent, and returns false if it is not a number in that range. */
bool judder_read_uint(const judder_command *command, const char *key, uint32_t least, uint32_t most, uint32_t *value);
bool judder_read_real(const judder_command *command, const char *key, float least, float most, float *value);

/* commands.c */

/* Returns false, and does not reply, if the command is not one of the core's. */
bool judder_handle_command(judder_board *board, const judder_command *command);

/* action_commands.c */

bool judder_command_learn(judder_board *board, const judder_command *command);
bool judder_command_accept(judder_board *board, const judder_command *command);
bool judder_command_undo(judder_board *board, const judder_command *command);
bool judder_command_silence(judder_board *board, const judder_command *command);
bool judder_command_evidence(judder_board *board, const judder_command *command);

/* model_commands.c */

bool judder_command_push(judder_board *board, const judder_command *command);
bool judder_command_chunk(judder_board *board, const judder_command *command);
bool judder_command_commit(judder_board *board, const judder_command *command);
bool judder_command_forget(judder_board *board, const judder_command *command);
bool judder_command_pull(judder_board *board, const judder_command *command);

#endif
