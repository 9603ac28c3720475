/* Serves the serial line on a pty, with the world's time tied to the wall clock. */
#define _POSIX_C_SOURCE 200809L
#include "parts.h"

#ifdef _WIN32 /* which has no pty, so judder.virtual.socket_port serves the line and keeps the pace */

bool live_start(int pty, double speed) { return (void)pty, (void)speed, false; }
bool live_write(const char *line, int size) { return (void)line, (void)size, false; }
bool live_pace(void) { return false; }
bool live_serving(void) { return false; }

#else

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>

#define READER_WAIT_MS 2000 /* for one that has fallen behind */
#define LONGEST_LAG 250000  /* microseconds of lag, beyond which the world does not race to catch up */

static int pty = -1;
static double speed;
static double wall_at_zero; /* microseconds */
static uint64_t next_poll;
static bool given_up; /* on the reader, until it makes room */

static double wall(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

bool live_start(int descriptor, double new_speed) {
  if (!(new_speed > 0) || fcntl(descriptor, F_SETFL, O_NONBLOCK)) return false;
  pty = descriptor;
  speed = new_speed < 1e6 ? new_speed : 1e6;
  wall_at_zero = wall() - (double)world.now / speed;
  return true;
}

bool live_serving(void) { return pty >= 0; }

/* As on a real port, what is sent while nobody has it open is gone. A slow reader holds the world up instead of losing
 * lines, since at high speed the line carries far more than a real one. */
bool live_write(const char *line, int size) {
  if (pty < 0) return false;
  while (size > 0) {
    struct pollfd port = {.fd = pty, .events = POLLOUT};
    poll(&port, 1, given_up ? 0 : READER_WAIT_MS);
    given_up = !port.revents;
    if (port.revents != POLLOUT) break;
    ssize_t written = write(pty, line, (size_t)size);
    if (written < 0 && errno == EAGAIN) continue;
    if (written <= 0) break;
    line += written;
    size -= (int)written;
  }
  return true;
}

bool live_pace(void) {
  if (world.now < next_poll) return false;
  next_poll = world.now + (uint64_t)(speed < 100 ? 2000 * speed : 200000);
  for (;;) {
    double ahead = wall_at_zero + (double)world.now / speed - wall();
    if (ahead < -LONGEST_LAG) wall_at_zero -= ahead;
    struct pollfd control = {.fd = STDIN_FILENO, .events = POLLIN};
    if (poll(&control, 1, ahead < 0 ? 0 : ahead > 1e6 ? 1000 : (int)(ahead / 1000)) > 0) return true;
    if (ahead <= 1e6) break;
  }
  uint8_t bytes[1024];
  ssize_t size = read(pty, bytes, serial_room() < sizeof bytes ? serial_room() : sizeof bytes);
  if (size > 0) serial_receive(bytes, (size_t)size);
  return false;
}

#endif
