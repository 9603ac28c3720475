/* A UART at 115200 baud, with a buffer each way. */
#include <stdio.h>

#include "parts.h"

#define BYTE_MICROS (1e6 / 11520)
#define SEND_BUFFER 1024
#define RECEIVE_BUFFER 4096

static uint8_t received[RECEIVE_BUFFER];
static size_t given, taken;
static double idle_at; /* when all that is queued will have been sent */

size_t serial_room(void) { return RECEIVE_BUFFER - (given - taken); }

void serial_receive(const uint8_t *bytes, size_t size) {
  for (; size && serial_room(); size--) received[given++ % RECEIVE_BUFFER] = *bytes++;
}

void serial_reset(void) { idle_at = 0; }

int world_serial_read(void) { return taken == given || !world.powered ? -1 : received[taken++ % RECEIVE_BUFFER]; }

int world_serial_write(const char *line, int size) {
  if (!world.powered || world.fault[FAULT_BLOCKED]) return -1;
  if (!world_in_lockstep()) { /* where every verdict is wanted, however fast the sensor */
    double now = (double)world.now, done = (idle_at > now ? idle_at : now) + size * BYTE_MICROS;
    if (done - now > SEND_BUFFER * BYTE_MICROS) return -1;
    idle_at = done;
  }
  if (!live_write(line, size)) fwrite(line, 1, (size_t)size, stdout);
  return 0;
}
