/* How the parts of the MQTT module call each other. Nothing else includes this. */
#ifndef JUDDER_MQTT_PARTS_H
#define JUDDER_MQTT_PARTS_H

#include "judder_mqtt.h"

/* Counts one more item. Returns true if that pushed the oldest out. */
static inline bool judder_mqtt_enqueue(judder_mqtt_queue *queue, uint32_t room) {
  bool full = ++queue->head - queue->tail > room;
  queue->tail += full;
  return full;
}

/* mqtt.c */

bool judder_mqtt_sends_raw(const judder_mqtt *mqtt);

/* messages.c: each `write` fills in mqtt->job. */

/* JUDDER_ADD(line, text, ...) adds each text in turn. */
#define JUDDER_ADD(line, ...) judder_mqtt_add_all(line, (const char *const[]){__VA_ARGS__, NULL})
void judder_mqtt_add_all(judder_line *line, const char *const *texts);
const char *judder_mqtt_node_name(const judder_mqtt *mqtt);
/* Begins a message with an empty payload, and returns its topic, which is empty too. */
judder_line judder_mqtt_begin_message(judder_mqtt *mqtt, uint8_t qos, bool retain);

void judder_mqtt_write_connect(judder_mqtt *mqtt);
void judder_mqtt_write_retained(judder_mqtt *mqtt, const char *kind, const char *payload); /* "" removes it */
void judder_mqtt_write_status(judder_mqtt *mqtt);
void judder_mqtt_write_verdict(judder_mqtt *mqtt, const judder_window *window);
void judder_mqtt_write_alert(judder_mqtt *mqtt, const judder_window *window, uint32_t seq);
void judder_mqtt_write_evidence(judder_mqtt *mqtt, const judder_alert_evidence *evidence);
void judder_mqtt_write_answer(judder_mqtt *mqtt, const judder_mqtt_answer *answer);
void judder_mqtt_write_block(judder_mqtt *mqtt, const judder_mqtt_block *block);

/* discovery.c */

#define JUDDER_MQTT_ENTITIES 15 /* that Home Assistant is told of */
/* Announces an entity, or removes it. Those of remote control are removed whenever that is off. */
void judder_mqtt_write_entity(judder_mqtt *mqtt, unsigned entity, bool present);

/* remote.c */

bool judder_mqtt_is_remote(const judder_mqtt *mqtt);
void judder_mqtt_renew_ticket(judder_mqtt *mqtt); /* if it is due; call it for each status */
void judder_mqtt_take_command(judder_mqtt *mqtt); /* if one has come */

/* configure.c */

void judder_mqtt_copy_saved(const judder_mqtt *mqtt, judder_mqtt_settings *to); /* all zero if there are none */
void judder_mqtt_report(judder_mqtt *mqtt);                                     /* prints a `network` line */

#endif
