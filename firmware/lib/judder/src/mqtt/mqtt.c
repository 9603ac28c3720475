/* What waits for the broker, and which job comes next. */
#include <string.h>

#include "mqtt/parts.h"

#define BACKOFF_MAX 8       /* seconds between tries */
#define BACKOFF_REJECTED 60 /* after a wrong login or certificate, which is unlikely to be fixed soon */
#define RAW_RANGE 4         /* g: gravity and a rough machine, at a fine count */

/* Above this rate, raw samples are not published and verdicts are thinned out, or they would flood the broker. */
#define FAST_RATE 1500 /* Hz */
#define FAST_VERDICT_MS 1000

/* Starting the Wi-Fi can reset a board whose supply is weak. So after a reset the board watches and answers first. */
#define FIRST_WAIT 10 /* seconds; a dip that is deep enough passes for power-on */
#define HOLD 60       /* seconds after a failed start, doubled for each more in a row */
#define FAILED_STARTS_MAX 7
#define PROVEN_AFTER 60 /* seconds with the radio on, after which the start has not failed */

_Static_assert(sizeof(judder_mqtt_settings) == 2612, "docs/protocol.md gives the layout");
static const judder_store_layout LAYOUT = {0x574E444Au /* "JDNW" */,     1, JUDDER_STORAGE_SIZE, JUDDER_SECTOR,
                                           sizeof(judder_mqtt_settings), 2};

static bool is_on(const judder_mqtt *mqtt) { return mqtt->in_use.host[0] != '\0'; }

static bool is_fast(const judder_mqtt *mqtt) { return judder_sensor_setting(mqtt->board).rate > FAST_RATE; }

bool judder_mqtt_sends_raw(const judder_mqtt *mqtt) { return mqtt->in_use.raw && is_on(mqtt) && !is_fast(mqtt); }

static bool has_items(const judder_mqtt_queue *queue) { return queue->tail != queue->head; }

static void use_saved(judder_mqtt *mqtt) {
  judder_mqtt_settings *settings = &mqtt->in_use;
  judder_mqtt_copy_saved(mqtt, settings);
  mqtt->outdated = false;
  mqtt->phase = JUDDER_MQTT_OFFLINE;
  mqtt->failure = JUDDER_MQTT_BUSY;
  mqtt->retry_at = mqtt->radio_start = judder_uptime(mqtt->board);
  mqtt->held = false;
  mqtt->backoff = mqtt->filled = 0;
  mqtt->block_queue.tail = mqtt->block_queue.head;
  if (!is_on(mqtt)) {
    mqtt->alert_queue.tail = mqtt->alert_queue.head;
    mqtt->verdict_queue.tail = mqtt->verdict_queue.head;
    mqtt->answer_queue.tail = mqtt->answer_queue.head;
    mqtt->graded = (judder_window){0};
  }
  bool raw = is_on(mqtt) && settings->raw;
  judder_set_idle(mqtt->board, raw ? (float)settings->rate : 0,
                  raw ? (float)(settings->range ? settings->range : RAW_RANGE) : 0);
}

static void hold_radio(judder_mqtt *mqtt) {
  uint32_t *kept = mqtt->client->failed_starts, failed = 0;
  mqtt->held = judder_last_reset(mqtt->board) >= JUDDER_RESET_BROWNOUT;
  if (mqtt->held) failed = !kept ? 1 : *kept < FAILED_STARTS_MAX ? *kept + 1 : FAILED_STARTS_MAX;
  if (kept) *kept = failed;
  mqtt->retry_at = mqtt->radio_start = failed ? (uint32_t)HOLD << (failed - 1) : FIRST_WAIT;
}

void judder_mqtt_start(judder_mqtt *mqtt, judder_board *board, const judder_mqtt_client *client) {
  memset(mqtt, 0, sizeof *mqtt);
  mqtt->board = board;
  mqtt->client = client;
  mqtt->listener = (judder_listener){
      .context = mqtt,
      .on_window = judder_mqtt_on_window,
      .on_samples = judder_mqtt_on_samples,
      .on_status = judder_mqtt_on_status,
      .on_command = judder_mqtt_on_command,
      .on_evidence = judder_mqtt_on_evidence,
      .on_outcome = judder_mqtt_on_outcome,
      .commands = "network, network-edit, network-set KEY=VALUE, network-save, network-forget",
  };
  judder_set_name(board, mqtt->in_use.name);
  judder_store_load(&mqtt->store, board, &LAYOUT);
  use_saved(mqtt);
  hold_radio(mqtt);
}

/* An alert that is raised, escalates or clears is queued. One that only eases shows in the status. */
static void change_level(judder_mqtt *mqtt, const judder_window *window) {
  const bool eased = window->verdict.alert && window->verdict.level < mqtt->graded.verdict.level;
  mqtt->graded = *window;
  mqtt->status_due = true;
  if (eased) return;
  mqtt->alerts[mqtt->alert_queue.head % JUDDER_MQTT_ALERTS] = *window;
  if (judder_mqtt_enqueue(&mqtt->alert_queue, JUDDER_MQTT_ALERTS)) {
    mqtt->dropped++;
    judder_mqtt_report(mqtt);
  }
}

void judder_mqtt_on_window(void *context, const judder_window *window) {
  judder_mqtt *mqtt = context;
  if (!is_on(mqtt)) return;
  const bool level_changed = window->verdict.level != mqtt->graded.verdict.level;
  if (level_changed || window->time_ms >= mqtt->verdict_due_ms) {
    mqtt->verdicts[mqtt->verdict_queue.head % JUDDER_MQTT_VERDICTS] = *window;
    judder_mqtt_enqueue(&mqtt->verdict_queue, JUDDER_MQTT_VERDICTS);
    mqtt->verdict_due_ms = is_fast(mqtt) ? window->time_ms + FAST_VERDICT_MS : 0;
  }
  if (level_changed) change_level(mqtt, window);
  if (*mqtt->status.reason) return; /* the last status told of a trouble, so it carries no verdict */
  mqtt->status_due |= !mqtt->status.scored || window->verdict.machine != mqtt->status.verdict.machine;
  mqtt->status.scored = true;
  mqtt->status.verdict = window->verdict;
}

void judder_mqtt_on_status(void *context, const judder_status *status) {
  judder_mqtt *mqtt = context;
  if (!mqtt->board) return; /* a port that passes its statuses on gives the first before judder_mqtt_start */
  mqtt->status = *status;
  if (status->about) {
    mqtt->about = *status->about;
    mqtt->status.about = &mqtt->about;
  }
  judder_mqtt_renew_ticket(mqtt);
  mqtt->status_due = true;
  if (!mqtt->graded.verdict.alert || status->alert) return;
  /* The model has gone, and no window will say so. Nothing that it judged of the last window still holds. */
  const judder_window *last = &mqtt->verdicts[(mqtt->verdict_queue.head - 1) % JUDDER_MQTT_VERDICTS];
  const judder_verdict cleared = {.score = last->verdict.score, .rise = -1, .velocity = -1};
  change_level(mqtt, &(judder_window){.time_ms = last->time_ms, .index = last->index, .verdict = cleared});
}

void judder_mqtt_on_evidence(void *context, const judder_alert_evidence *evidence) {
  (void)evidence; /* the board keeps it */
  ((judder_mqtt *)context)->evidence_due = true;
}

void judder_mqtt_on_samples(void *context, uint32_t index, const int16_t *samples, uint32_t count) {
  judder_mqtt *mqtt = context;
  if (!judder_mqtt_sends_raw(mqtt)) return;
  for (; count; count--, index++, samples += 3) {
    judder_mqtt_block *block = &mqtt->blocks[mqtt->block_queue.head % JUDDER_MQTT_BLOCKS];
    if (index != block->index + mqtt->filled) mqtt->filled = 0; /* no block holds a gap */
    if (!mqtt->filled) block->index = index;
    memcpy(block->samples[mqtt->filled], samples, sizeof *block->samples);
    if (++mqtt->filled < JUDDER_MQTT_BLOCK) continue;
    block->setting = judder_sensor_setting(mqtt->board);
    mqtt->filled = 0;
    judder_mqtt_enqueue(&mqtt->block_queue, JUDDER_MQTT_BLOCKS - 1);
  }
}

static void announce(judder_mqtt *mqtt) {
  if (mqtt->step < JUDDER_MQTT_ENTITIES) {
    judder_mqtt_write_entity(mqtt, mqtt->step++, true);
    return;
  }
  judder_mqtt_write_retained(mqtt, "availability", "online");
  mqtt->phase = JUDDER_MQTT_ONLINE;
  mqtt->status_due = true;
  mqtt->evidence_due = judder_last_evidence(mqtt->board) != NULL; /* the last try to send it may have failed */
}

/* A node that is renamed, moved or forgotten takes its retained messages away, or it would show as dead for ever. */
static void leave(judder_mqtt *mqtt) {
  const judder_mqtt_settings *old = &mqtt->in_use, *next = mqtt->store.record;
  bool moved = !next || strcmp(old->host, next->host) != 0 || old->port != next->port;
  bool gone = moved || strcmp(old->name, next->name) != 0;
  unsigned step = mqtt->step++;
  if (step == 0) {
    judder_mqtt_write_retained(mqtt, "availability", gone ? "" : JUDDER_MQTT_WILL);
  } else if (step < 3 && gone) {
    judder_mqtt_write_retained(mqtt, step == 1 ? "status" : "evidence", "");
  } else if (step < 3 + JUDDER_MQTT_ENTITIES && moved) {
    judder_mqtt_write_entity(mqtt, step - 3, false);
  } else {
    mqtt->job.kind = JUDDER_MQTT_DISCONNECT;
  }
}

/* Alerts come first, after any older verdicts. So nothing else tells of an alert that has not been sent. */
static bool choose_report(judder_mqtt *mqtt) {
  const judder_window *alert = &mqtt->alerts[mqtt->alert_queue.tail % JUDDER_MQTT_ALERTS];
  const judder_window *verdict = &mqtt->verdicts[mqtt->verdict_queue.tail % JUDDER_MQTT_VERDICTS];
  const bool alerting = has_items(&mqtt->alert_queue);
  /* A command voids the ticket until the next status. Its answer waits for that one, which shows what it has done. */
  const bool answering = has_items(&mqtt->answer_queue) && mqtt->ticket.expires;
  if (alerting && (!has_items(&mqtt->verdict_queue) || verdict->index >= alert->index)) {
    mqtt->sending = mqtt->alert_queue.tail + 1;
    judder_mqtt_write_alert(mqtt, alert, mqtt->sending);
  } else if (!alerting && mqtt->status_due && mqtt->status.state) {
    mqtt->status_due = false;
    judder_mqtt_write_status(mqtt);
  } else if (!alerting && mqtt->evidence_due) {
    mqtt->evidence_due = false;
    judder_mqtt_write_evidence(mqtt, judder_last_evidence(mqtt->board));
  } else if (!alerting && answering) {
    judder_mqtt_write_answer(mqtt, &mqtt->answers[mqtt->answer_queue.tail++ % JUDDER_MQTT_ANSWERS]);
  } else if (has_items(&mqtt->verdict_queue)) {
    mqtt->verdict_queue.tail++;
    judder_mqtt_write_verdict(mqtt, verdict);
  } else if (has_items(&mqtt->block_queue)) {
    judder_mqtt_write_block(mqtt, &mqtt->blocks[mqtt->block_queue.tail++ % JUDDER_MQTT_BLOCKS]);
  } else {
    return false;
  }
  return true;
}

/* Fills in the job. Returns false if there is nothing to do. */
static bool choose(judder_mqtt *mqtt) {
  if (mqtt->outdated && !is_on(mqtt)) use_saved(mqtt);
  if (mqtt->phase == JUDDER_MQTT_OFFLINE && mqtt->outdated) {
    mqtt->job.kind = JUDDER_MQTT_DISCONNECT;
  } else if (mqtt->phase == JUDDER_MQTT_OFFLINE) {
    if (!is_on(mqtt) || judder_uptime(mqtt->board) < mqtt->retry_at) return false;
    mqtt->held = false;
    judder_mqtt_write_connect(mqtt);
  } else if (mqtt->outdated) {
    if (mqtt->phase != JUDDER_MQTT_LEAVING) mqtt->step = 0;
    mqtt->phase = JUDDER_MQTT_LEAVING;
    leave(mqtt);
  } else if (mqtt->phase == JUDDER_MQTT_ANNOUNCING) {
    announce(mqtt);
  } else {
    return choose_report(mqtt);
  }
  return true;
}

static void fail(judder_mqtt *mqtt, judder_mqtt_outcome outcome) {
  bool changed = mqtt->phase != JUDDER_MQTT_OFFLINE || outcome != mqtt->failure;
  uint32_t longest = outcome >= JUDDER_MQTT_REFUSED ? BACKOFF_REJECTED : BACKOFF_MAX;
  mqtt->backoff = !mqtt->backoff ? 1 : 2 * mqtt->backoff < longest ? 2 * mqtt->backoff : longest;
  mqtt->retry_at = judder_uptime(mqtt->board) + mqtt->backoff;
  mqtt->phase = JUDDER_MQTT_OFFLINE;
  mqtt->failure = outcome;
  if (changed) judder_mqtt_report(mqtt);
}

static void finish(judder_mqtt *mqtt, judder_mqtt_outcome outcome) {
  if (mqtt->job.kind == JUDDER_MQTT_DISCONNECT) {
    use_saved(mqtt);
  } else if (outcome != JUDDER_MQTT_DONE) {
    fail(mqtt, outcome);
  } else if (mqtt->job.kind == JUDDER_MQTT_CONNECT) {
    mqtt->phase = JUDDER_MQTT_ANNOUNCING;
    mqtt->step = 0;
    judder_mqtt_report(mqtt);
  } else if (mqtt->phase == JUDDER_MQTT_ONLINE) {
    mqtt->backoff = 0;
    if (mqtt->sending > mqtt->alert_queue.tail) {
      mqtt->alert_queue.tail++;
    } else if (mqtt->sending) {
      mqtt->dropped--; /* pushed out while on its way, but it did arrive */
    }
  }
  mqtt->sending = 0;
  uint32_t *failed_starts = mqtt->client->failed_starts;
  if (failed_starts && judder_uptime(mqtt->board) >= mqtt->radio_start + PROVEN_AFTER) *failed_starts = 0;
}

void judder_mqtt_poll(judder_mqtt *mqtt) {
  const judder_mqtt_client *client = mqtt->client;
  judder_mqtt_take_command(mqtt);
  if (mqtt->busy) {
    judder_mqtt_outcome outcome = client->outcome(client->context);
    if (outcome == JUDDER_MQTT_BUSY) return;
    finish(mqtt, outcome);
  }
  mqtt->busy = choose(mqtt);
  mqtt->job.size = mqtt->payload.size;
  if (mqtt->busy) client->begin(client->context, &mqtt->job);
}
