/* The topics and payloads of docs/network.md. */
#include "mqtt/parts.h"

void judder_mqtt_add_all(judder_line *line, const char *const *texts) {
  while (*texts) judder_line_add(line, *texts++);
}

const char *judder_mqtt_node_name(const judder_mqtt *mqtt) {
  return mqtt->in_use.name[0] ? mqtt->in_use.name : judder_board_id(mqtt->board);
}

judder_line judder_mqtt_begin_message(judder_mqtt *mqtt, uint8_t qos, bool retain) {
  judder_mqtt_job *job = &mqtt->job;
  job->kind = JUDDER_MQTT_PUBLISH;
  job->qos = qos;
  job->retain = retain;
  mqtt->payload = judder_line_in(job->payload, sizeof job->payload);
  mqtt->payload.json = true;
  return judder_line_in(job->topic, sizeof job->topic);
}

/* The same on one of the node's own topics. Returns the payload. */
static judder_line *begin(judder_mqtt *mqtt, const char *kind, uint8_t qos, bool retain) {
  judder_line topic = judder_mqtt_begin_message(mqtt, qos, retain);
  JUDDER_ADD(&topic, "judder/", judder_mqtt_node_name(mqtt), "/", kind);
  return &mqtt->payload;
}

static judder_line *begin_json(judder_mqtt *mqtt, const char *kind, uint8_t qos, bool retain) {
  judder_line *json = begin(mqtt, kind, qos, retain);
  judder_line_add(json, "{\"v\":1");
  judder_line_id(json, "boot", mqtt->client->boot);
  return json;
}

void judder_mqtt_write_connect(judder_mqtt *mqtt) {
  begin(mqtt, "availability", 1, true);
  judder_line client_id = judder_line_in(mqtt->job.client_id, sizeof mqtt->job.client_id);
  JUDDER_ADD(&client_id, "judder-", judder_board_id(mqtt->board));
  judder_line commands = judder_line_in(mqtt->job.commands, sizeof mqtt->job.commands);
  if (judder_mqtt_is_remote(mqtt)) JUDDER_ADD(&commands, "judder/", judder_mqtt_node_name(mqtt), "/command");
  mqtt->job.kind = JUDDER_MQTT_CONNECT;
  mqtt->job.settings = &mqtt->in_use;
}

void judder_mqtt_write_retained(judder_mqtt *mqtt, const char *kind, const char *payload) {
  judder_line_add(begin(mqtt, kind, 1, true), payload);
}

void judder_mqtt_write_status(judder_mqtt *mqtt) {
  judder_line *json = begin_json(mqtt, "status", 1, true);
  judder_line_text(json, "board", judder_board_id(mqtt->board));
  judder_line_status(json, &mqtt->status);
  if (mqtt->status.scored) judder_line_sizes(json, &mqtt->status.verdict);
  judder_line_text(json, "reason", mqtt->status.reason);
  judder_line_text(json, "reset", mqtt->status.reset);
  judder_line_flag(json, "raw", judder_mqtt_sends_raw(mqtt));
  judder_line_flag(json, "alert", mqtt->graded.verdict.alert);
  judder_line_text(json, "cause", mqtt->graded.cause);
  judder_line_uint(json, "seq", mqtt->alert_queue.head);
  judder_line_uint(json, "dropped", mqtt->dropped);
  judder_line_actions(json, &mqtt->status);
  if (mqtt->status.about) judder_line_about(json, mqtt->status.about);
  if (mqtt->client->receive) judder_line_text(json, "remote", judder_mqtt_is_remote(mqtt) ? "on" : "off");
  if (judder_mqtt_is_remote(mqtt)) judder_line_id(json, "ticket", mqtt->ticket.value);
  judder_line_add(json, "}");
}

void judder_mqtt_write_verdict(judder_mqtt *mqtt, const judder_window *window) {
  judder_line *json = begin_json(mqtt, "verdict", 0, false);
  judder_line_window(json, window);
  judder_line_add(json, "}");
}

void judder_mqtt_write_alert(judder_mqtt *mqtt, const judder_window *window, uint32_t seq) {
  const uint32_t now = judder_uptime(mqtt->board), then = (uint32_t)(window->time_ms / 1000);
  judder_line *json = begin_json(mqtt, "alert", 1, false);
  judder_line_window(json, window);
  judder_line_uint(json, "seq", seq);
  judder_line_uint(json, "dropped", mqtt->dropped);
  judder_line_uint(json, "age", now > then ? now - then : 0);
  judder_line_add(json, "}");
}

/* Adds "key":{"x":[...],...}, in dB. */
static void add_spectra(judder_line *json, const char *key, const judder_alert_evidence *evidence,
                        const int16_t *tenths) {
  JUDDER_ADD(json, ",\"", key, "\":{");
  for (const char *axis = evidence->axes; *axis; axis++) {
    const char name[] = {*axis, '\0'};
    JUDDER_ADD(json, "\"", name, "\":[");
    for (unsigned i = 0; i <= evidence->bands; i++) {
      if (i) judder_line_add(json, ",");
      judder_line_real(json, NULL, (float)*tenths++ / 10);
    }
    judder_line_add(json, axis[1] ? "]," : "]}");
  }
}

void judder_mqtt_write_evidence(judder_mqtt *mqtt, const judder_alert_evidence *evidence) {
  judder_line *json = begin_json(mqtt, "evidence", 1, true);
  judder_line_uint(json, "index", evidence->index);
  judder_line_seconds(json, "time", evidence->time_ms);
  judder_line_level(json, evidence->level);
  judder_line_text(json, "cause", evidence->cause);
  judder_line_add(json, ",\"edges\":[");
  for (unsigned i = 0; evidence->bands && i <= evidence->bands; i++) {
    if (i) judder_line_add(json, ",");
    judder_line_real(json, NULL, ((float)evidence->edges[i] - 0.5f) * evidence->bin_hertz);
  }
  judder_line_add(json, "]");
  add_spectra(json, "now", evidence, evidence->now);
  add_spectra(json, "healthy", evidence, evidence->healthy);
  judder_line_add(json, "}");
}

void judder_mqtt_write_answer(judder_mqtt *mqtt, const judder_mqtt_answer *answer) {
  judder_line *json = begin_json(mqtt, "answer", 1, false);
  judder_line_text(json, "action", answer->action);
  judder_line_text(json, "code", answer->code);
  judder_line_text(json, "reason", answer->reason);
  judder_line_flag(json, "ended", answer->ended);
  if (!answer->ended) judder_line_id(json, "ticket", answer->ticket);
  if (answer->model) judder_line_id(json, "model", answer->model);
  judder_line_add(json, "}");
}

void judder_mqtt_write_block(judder_mqtt *mqtt, const judder_mqtt_block *block) {
  judder_line *json = begin_json(mqtt, "raw", 0, false);
  judder_line_uint(json, "index", block->index);
  judder_line_real(json, "rate", block->setting.rate);
  judder_line_real(json, "range", block->setting.range);
  judder_line_real(json, "scale", block->setting.g_per_count);
  judder_line_base64(json, "data", block->samples, sizeof block->samples);
  judder_line_add(json, "}");
}
