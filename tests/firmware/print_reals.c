/* Prints a line for each float on standard input. */
#include <stdio.h>

#include "judder_line.h"

static int print(void *context, const char *line, size_t size) { return fwrite(line, size, 1, context) - 1; }

int main(void) {
  const judder_port port = {.context = stdout, .serial_write = print};
  judder_line line;
  for (float value; fread(&value, sizeof value, 1, stdin);) {
    judder_line_begin(&line, "real");
    judder_line_real(&line, " value=", value);
    judder_line_send(&line, &port);
  }
  return 0;
}
