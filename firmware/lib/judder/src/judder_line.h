/* Builds a line of the serial protocol, or the same fields as JSON, with no printf. What does not fit is cut off. */
#ifndef JUDDER_LINE_H
#define JUDDER_LINE_H

#include "judder_port.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  char *text;        /* always ends with a 0 */
  size_t size, room; /* characters so far, and at most */
  bool json;         /* fields are written as ,"key":value instead of key=value */
} judder_line;

/* An empty line in a buffer of `bytes`. */
judder_line judder_line_in(char *buffer, size_t bytes);

/* Adds text as it stands. */
void judder_line_add(judder_line *line, const char *text);
void judder_line_add_hex(judder_line *line, uint32_t value, int digits);

/* Each adds a field, or with a `key` of NULL the value alone. */
void judder_line_text(judder_line *line, const char *key, const char *text); /* printable ASCII, with no double quote */
void judder_line_flag(judder_line *line, const char *key, bool flag);
void judder_line_uint(judder_line *line, const char *key, uint32_t value);
void judder_line_real(judder_line *line, const char *key, float value); /* six significant digits */
void judder_line_id(judder_line *line, const char *key, uint32_t id);   /* eight hex digits */
void judder_line_seconds(judder_line *line, const char *key, uint64_t milliseconds);
void judder_line_base64(judder_line *line, const char *key, const void *data, size_t size);

/* The fields that every output gives of a window, and of a status. */
void judder_line_window(judder_line *line, const judder_window *window);
void judder_line_status(judder_line *line, const judder_status *status);
void judder_line_level(judder_line *line, judder_severity level);
void judder_line_sizes(judder_line *line, const judder_verdict *verdict); /* `rise` and `velocity`, where known */
/* A status's `progress` and `silenced`, where they apply. */
void judder_line_actions(judder_line *line, const judder_status *status);
/* A model's `model_origin`, and its `model_date` and `model_name` if it has them. */
void judder_line_about(judder_line *line, const judder_about *about);
/* All of the evidence but `now` and `healthy`. */
void judder_line_evidence(judder_line *line, const judder_alert_evidence *evidence);

#ifdef __cplusplus
}
#endif
#endif
