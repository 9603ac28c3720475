/* Says how the board is: in lines, on the buzzer and LED, and to the listeners. */
#include "board/loop.h"

#define REFUSAL_BLINK 0x5555
#define REFUSAL_MICROS 2000000
#define ABOUT_BYTES (60 + JUDDER_NAME_MAX) /* that judder_line_about adds at most */

static const struct {
  const char *word;
  uint16_t blink; /* the LED in each sixteenth of a second, lowest bit first */
} STATES[] = {
    [JUDDER_STARTING] = {"starting", 0x0000},   [JUDDER_MONITORING] = {"monitoring", 0x0001},
    [JUDDER_RECORDING] = {"recording", 0x0005}, [JUDDER_NO_MODEL] = {"no-model", 0x00FF},
    [JUDDER_UNSUITED] = {"unsuited", 0x00FF},   [JUDDER_FAULT] = {"fault", 0x3333},
    [JUDDER_LEARNING] = {"learning", 0},        [JUDDER_ACCEPTING] = {"accepting", 0},
};

static const struct {
  const char *word, *reason;
} HEALTHS[] = {
    [JUDDER_HEALTH_UNKNOWN] = {"unknown", NULL},
    [JUDDER_HEALTH_OK] = {"ok", NULL},
    [JUDDER_HEALTH_ABSENT] = {"absent", "no sensor answers; check its power, and SDA and SCL or its SPI wires"},
    [JUDDER_HEALTH_UNREADABLE] = {"unreadable", "the sensor cannot be read; check for loose or long wires"},
    [JUDDER_HEALTH_BUS_STUCK] = {"bus-stuck", "SDA is held low; check for a short or an unpowered sensor"},
    [JUDDER_HEALTH_FROZEN] = {"frozen", "the sensor's readings have stopped changing; check its power"},
    [JUDDER_HEALTH_OVERFLOW] = {"overflow", "samples were lost before the board read them"},
    [JUDDER_HEALTH_OFF_RATE] = {"off-rate", "the sensor runs more than 10% off its rate; it may be a faulty copy"},
};

static const char *const RESETS[] = {
    [JUDDER_RESET_UNKNOWN] = "unknown",   [JUDDER_RESET_POWER_ON] = "power-on", [JUDDER_RESET_RESTART] = "restart",
    [JUDDER_RESET_BROWNOUT] = "brownout", [JUDDER_RESET_PANIC] = "panic",       [JUDDER_RESET_WATCHDOG] = "watchdog",
};

static const char *sensor_name(const judder_board *board) {
  bool absent = board->sensor.health == JUDDER_HEALTH_ABSENT;
  return judder_sensor_name(board->port, absent ? (unsigned)JUDDER_NO_SENSOR : board->sensor.kind);
}

static judder_line *begin_with_identity(judder_board *board, const char *word) {
  judder_line *line = judder_begin_line(board, word);
  judder_line_uint(line, "protocol", 1);
  judder_line_text(line, "board", board->id);
  judder_line_text(line, "runtime", "c");
  return line;
}

void judder_report_boot(judder_board *board) {
  judder_line *line = begin_with_identity(board, "boot");
  judder_line_text(line, "firmware", JUDDER_VERSION);
  judder_line_text(line, "reset", RESETS[board->port->reset]);
  judder_send_line(board);
}

static void add_sensor_reason(const judder_board *board, judder_line *reason) {
  uint32_t chip = judder_load(&board->channel.unknown_chip);
  if (board->sensor.health == JUDDER_HEALTH_ABSENT && chip) {
    judder_line_add(reason, chip >> 8 ? "the chip at address 0x" : "the chip on SPI");
    if (chip >> 8) judder_line_add_hex(reason, chip >> 8, 2);
    judder_line_add(reason, " has the ID 0x");
    judder_line_add_hex(reason, chip & 0xFF, 2);
    judder_line_add(reason, ", which is no sensor that judder knows");
  } else if (HEALTHS[board->sensor.health].reason) {
    judder_line_add(reason, HEALTHS[board->sensor.health].reason);
  }
}

void judder_report_sensor(judder_board *board) {
  char reason[JUDDER_REASON_MAX];
  judder_line text = judder_line_in(reason, sizeof reason);
  add_sensor_reason(board, &text);
  judder_line *line = judder_begin_line(board, "sensor");
  judder_line_text(line, "health", HEALTHS[board->sensor.health].word);
  judder_line_text(line, "name", sensor_name(board));
  if (*reason) judder_line_text(line, "reason", reason);
  judder_send_line(board);
}

static judder_state state_of(const judder_board *board) {
  if (board->sensor.health == JUDDER_HEALTH_UNKNOWN) return JUDDER_STARTING;
  if (board->sensor.health != JUDDER_HEALTH_OK) return JUDDER_FAULT;
  if (board->recorder.phase) return JUDDER_RECORDING;
  if (judder_window_model(board) && board->unsuited) return JUDDER_UNSUITED;
  if (board->task.phase) return board->task.phase == JUDDER_ADDING_STATE ? JUDDER_ACCEPTING : JUDDER_LEARNING;
  return board->origin ? JUDDER_MONITORING : JUDDER_NO_MODEL;
}

static void write_reason(const judder_board *board, judder_state state, char reason[JUDDER_REASON_MAX]) {
  judder_line line = judder_line_in(reason, JUDDER_REASON_MAX);
  if (state == JUDDER_FAULT) {
    add_sensor_reason(board, &line);
  } else if (state == JUDDER_UNSUITED) {
    judder_plan_suits(board->port, &board->setting, judder_clock_ratio(board), judder_window_model(board), reason);
  } else if (state == JUDDER_LEARNING && judder_waits_for_machine(board)) {
    judder_line_add(&line, "the machine has not been seen running steadily; learning goes on until it has");
  } else if (state == JUDDER_NO_MODEL && board->model_error) {
    judder_line_add(&line, "the model cannot be used: ");
    judder_line_add(&line, judder_model_error(board->model_error));
    judder_line_add(&line, "; run judder push");
  } else if (state == JUDDER_NO_MODEL) {
    judder_line_add(&line, "the board has no model; run judder learn or judder push");
  }
}

void judder_report_status(judder_board *board) {
  static const char *const ORIGINS[] = {"none", "stored", "built-in"};
  judder_state state = state_of(board);
  judder_status status = {
      .state = STATES[state].word,
      .sensor = sensor_name(board),
      .health = HEALTHS[board->sensor.health].word,
      .rate = judder_sensor_setting(board).rate,
      .lost = board->lost,
      .clipped = judder_load(&board->channel.clipped),
      .model = judder_model_id(board),
      .alert = board->monitor.detector.verdict.alert,
      .reset = RESETS[board->port->reset],
      .verdict = board->monitor.detector.verdict,
      .silenced = board->monitor.detector.verdict.alert && board->silenced,
      .progress = judder_task_progress(board),
      .about = board->origin ? board->model.about : NULL,
  };
  write_reason(board, state, status.reason);
  /* The line has no room for both a verdict and a reason. */
  status.scored = board->monitor.started && state != JUDDER_RECORDING && !*status.reason;
  judder_line *line = begin_with_identity(board, "status");
  judder_line_uint(line, "uptime", judder_uptime(board));
  judder_line_status(line, &status);
  judder_line_real(line, "range", board->setting.range);
  judder_line_text(line, "origin", ORIGINS[board->origin]);
  judder_line_flag(line, "alert", status.alert);
  judder_line_text(line, "reset", status.reset);
  if (board->name && *board->name) judder_line_text(line, "name", board->name);
  judder_line_actions(line, &status);
  if (*status.reason) judder_line_text(line, "reason", status.reason);
  if (status.about && line->size + ABOUT_BYTES <= line->room) judder_line_about(line, status.about);
  judder_send_line(board);
  JUDDER_NOTIFY(board, on_status, &status);
}

void judder_report_outcome(judder_board *board, const char *action, judder_refusal outcome) {
  judder_line *line = judder_begin_line(board, "outcome");
  judder_line_text(line, "action", action);
  judder_line_text(line, "code", judder_refusal_code(outcome));
  if (outcome) {
    judder_line_text(line, "reason", judder_refusal_reason(outcome));
    board->refused_until = board->uptime + REFUSAL_MICROS;
  } else {
    judder_line_id(line, "model", board->model.id);
  }
  judder_send_line(board);
  JUDDER_NOTIFY(board, on_outcome, action, outcome);
}

static uint16_t blink_of(const judder_board *board, bool alert) {
  if (judder_button_blink(board)) return judder_button_blink(board);
  if (board->uptime < board->refused_until) return REFUSAL_BLINK;
  if (alert && (board->state == JUDDER_MONITORING || board->state == JUDDER_LEARNING)) return 0xFFFF;
  if (board->state != JUDDER_LEARNING && board->state != JUDDER_ACCEPTING) return STATES[board->state].blink;
  const unsigned growing_flash = (1u << (3 + judder_task_progress(board) / 10)) - 1;
  return (uint16_t)(growing_flash << 2 | 1); /* after a short flash and a pause */
}

static void indicate(judder_board *board) {
  /* The buzzer outlasts a sensor fault: the machine may be what shook the sensor loose. */
  const bool alert = board->monitor.detector.verdict.alert && board->state != JUDDER_RECORDING;
  const bool buzzer = alert && !board->silenced;
  uint32_t sixteenth = (uint32_t)board->uptime / 62500 % 16; /* 32 bits divide faster, and slip one blink an hour */
  bool led = blink_of(board, alert) >> sixteenth & 1;
  uint8_t indicated = (uint8_t)(4 | buzzer << 1 | led); /* never the 0 of a fresh board */
  if (indicated != board->indicated && board->port->indicate) board->port->indicate(board->port->context, buzzer, led);
  board->indicated = indicated;
}

void judder_request_status(judder_board *board) { board->status_due = 0; }

void judder_report_state(judder_board *board) {
  judder_state state = state_of(board);
  if (state != board->state || board->uptime >= board->status_due) {
    board->state = state;
    board->status_due = board->uptime - board->uptime % 1000000 + JUDDER_STATUS_INTERVAL;
    judder_report_status(board);
  }
  indicate(board);
}
