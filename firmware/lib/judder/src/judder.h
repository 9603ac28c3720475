/* The firmware's portable core. It never allocates and never waits. judder_port.h has the callbacks.
 *
 *   static judder_board board;
 *   judder_start(&board, &port);
 *   high-priority task:  for (;;) sleep_us(judder_sample(&board));
 *   main loop:           for (;;) if (!judder_poll(&board)) sleep_ms(JUDDER_IDLE_MS);
 */
#ifndef JUDDER_H
#define JUDDER_H

#include "board/state.h"
#include "judder_command.h"
#include "judder_line.h"
#include "judder_port.h"
#include "judder_store.h"

#ifdef __cplusplus
extern "C" {
#endif

#define JUDDER_VERSION "0.2.0"

/* How long an idle main loop should sleep. The serial line carries 115 bytes meanwhile, and MQTT does one job. */
#define JUDDER_IDLE_MS 10

/* Loads the model and prints the `boot` line. Call it before all else. `port` must outlive the board. */
void judder_start(judder_board *board, const judder_port *port);

/* Finds, reads and revives the sensor. Returns the microseconds until the next call is due, from 1 to 100,000. An early
 * call is harmless. A sensor with no FIFO is read at that moment, so be no later than a tenth of a sample's time.
 * It may interrupt judder_poll, or run beside it on another core. */
uint32_t judder_sample(judder_board *board);

/* Handles commands, scores, prints, and drives the buzzer and LED. Call it at least every 100 ms, or every 50 ms with a
 * sensor above 10 kHz. Returns true if more work is waiting. */
bool judder_poll(judder_board *board);

/* What a person can ask for; docs/learning.md describes each. Call these from the main loop, or from a listener's
 * on_command, but not from its other callbacks. Each returns JUDDER_DONE, or why it has changed nothing. */

#define JUDDER_LEARN_SECONDS_MAX (365 * 24 * 3600)

/* Leave at zero whatever the board should choose. */
typedef struct {
  uint32_t seconds;
  const char *name; /* for the model; it is copied, and cut to JUDDER_NAME_MAX characters */
  judder_learning_setup setup;
} judder_learn_options;

/* Starts to learn a new model, or changes how long the learning under way lasts. `options` may be NULL. Listeners get
 * the progress in on_status, and the end in on_outcome. */
judder_refusal judder_learn(judder_board *board, const judder_learn_options *options, bool confirmed);
/* Starts to add the machine's present state to the model. It reports as judder_learn does. */
judder_refusal judder_accept(judder_board *board, bool confirmed);
/* Gives up a learn or accept under way, or else restores the model from before the last learn, accept or push. */
judder_refusal judder_undo(judder_board *board);
/* Quiets the buzzer until the alert clears or its level rises. */
judder_refusal judder_silence(judder_board *board);
/* Give it the button's state at each turn of the loop. It does the three gestures. */
void judder_button(judder_board *board, bool pressed);

const char *judder_refusal_reason(judder_refusal refusal); /* for people */
const char *judder_refusal_code(judder_refusal refusal);   /* one word, which is "confirm" if that would override it */

/* Tells the board the date, which it gives to the models that it makes until the next reset. */
void judder_set_time(judder_board *board, uint32_t unix_seconds);
/* Of the last alert since the reset, or NULL. */
const judder_alert_evidence *judder_last_evidence(const judder_board *board);

/* The rest is for outputs. Call it from the main loop or from a listener's callback. */

/* Adds a listener after those that are there. It must outlive the board. Adding it again changes nothing. */
void judder_subscribe(judder_board *board, judder_listener *listener);

const char *judder_board_id(const judder_board *board);          /* 12 hex digits */
uint32_t judder_uptime(const judder_board *board);               /* seconds since the reset */
judder_reset judder_last_reset(const judder_board *board);       /* as the port gave it */
judder_setting judder_sensor_setting(const judder_board *board); /* with the rate as measured */

uint32_t judder_model_id(const judder_board *board); /* of the one in force, or 0 */
void judder_request_status(judder_board *board);     /* has judder_poll give one within a moment */

/* For status lines. The text must outlive the board, and may change or be empty. */
void judder_set_name(judder_board *board, const char *name);
/* How the sensor runs while there is no model: Hz and g, each 0 for the usual. */
void judder_set_idle(judder_board *board, float rate, float range);

/* Begins a serial line, to which judder_line.h adds fields. The board has one line, so send it before the next call
 * into the core. Sending adds the checksum, and returns false if the port had no room. */
judder_line *judder_begin_line(judder_board *board, const char *word);
bool judder_send_line(judder_board *board);

/* Replies to a command. Each that sends returns true, so that on_command can return its result. */
judder_line *judder_begin_reply(judder_board *board, const judder_command *command); /* an `ok` that takes fields */
bool judder_send_reply(judder_board *board);
bool judder_reply_ok(judder_board *board, const judder_command *command);
bool judder_reply_error(judder_board *board, const judder_command *command, const char *code, const char *reason);
bool judder_reply_storage_error(judder_board *board, const judder_command *command);
bool judder_reply_refusal(judder_board *board, const judder_command *command, judder_refusal refusal); /* or `ok` */

#ifdef __cplusplus
}
#endif
#endif
