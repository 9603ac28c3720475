#include "sensors/phase_lock.h"

#include <stdlib.h>

enum {
  /* Polls come at most this far apart, whichever is longer. The phase holds for far longer, even while a chip warms. */
  LONGEST_TICKS = 100,
  LONGEST_MICROS = 200000,
  STALE_TICKS = 1 << 20, /* with none seen, after which the phase counts as unknown */
  SHORTEST_READ = 128,   /* microseconds; it bounds a poll even if the port's clock stands still */
  SETTLED_SHARE = 2048,  /* of the period; a smaller change is not worth reporting */
  AVERAGED_MAX = 16,
};

void judder_lock_configure(judder_phase_lock *lock, float rate, float tick_rate, float clock_ratio) {
  lock->nominal = (uint32_t)(256e6f / tick_rate);
  lock->period = lock->settled = clock_ratio > 0 ? (uint32_t)((float)lock->nominal / clock_ratio) : lock->nominal;
  lock->averaged = 1;
  lock->ticks_a_sample = (uint32_t)(tick_rate * 65536 / rate);
  uint32_t ticks = LONGEST_MICROS / (lock->nominal >> 8);
  lock->longest = (ticks > LONGEST_TICKS ? ticks : LONGEST_TICKS) * 65536 / lock->ticks_a_sample + 1;
}

void judder_lock_restart(judder_phase_lock *lock, uint32_t read_at) {
  lock->read_at = read_at;
  lock->seen = false;
  lock->interval = 1;
  lock->countdown = 0;
}

/* An alpha-beta filter: half of the error corrects the phase, and a quarter the period. */
static void correct(judder_phase_lock *lock, int32_t error) {
  lock->read_at += (uint32_t)(lock->seen ? error / 2 : error);
  if (lock->seen) {
    uint32_t period = lock->period + (uint32_t)(error * (256 / 4) / (int32_t)(lock->ticks_since_seen + 1));
    if (abs((int32_t)(period - lock->nominal)) < (int32_t)lock->nominal / 8) lock->period = period;
  }
  lock->seen = true;
  lock->ticks_since_seen = 0;
}

/* Returns true if the period has moved for good, and not just by the estimate's own noise. */
static bool settle(judder_phase_lock *lock) {
  lock->average += (uint32_t)((int32_t)(lock->period - lock->average) / (int32_t)lock->averaged);
  if (lock->averaged < AVERAGED_MAX) lock->averaged++;
  if (abs((int32_t)(lock->average - lock->settled)) < (int32_t)lock->average / SETTLED_SHARE) return false;
  lock->settled = lock->average;
  return true;
}

int judder_lock_poll(judder_phase_lock *lock, const judder_driver *driver, const judder_device *device,
                     const int16_t sample[3], uint32_t now) {
  uint32_t period = lock->period >> 8, timeout = period + period / 4, before = now, after = now;
  int ticked = 0; /* it stays 0 if the signal is too quiet to change a count */
  for (uint32_t reads = 0; !ticked && reads <= timeout / SHORTEST_READ; reads++) {
    before = after;
    after = device->port->micros(device->port->context);
    if (after - now > timeout) break;
    ticked = driver->differs(device, sample);
  }
  if (ticked < 0) return ticked;

  if (lock->ticks_since_seen > STALE_TICKS) lock->seen = false;
  bool missed = false;     /* the tick was far from where it was expected */
  bool well_timed = false; /* it was as expected, and long enough after the last to give the period closely */
  if (ticked) {
    uint32_t uncertainty = (after - before) / 2;
    int32_t error = (int32_t)((before + uncertainty - lock->read_at) % period) - (int32_t)period / 2;
    missed = abs(error) > (int32_t)(period / 6 + uncertainty);
    well_timed = !missed && lock->seen && lock->ticks_since_seen >= LONGEST_MICROS / 2 / period;
    correct(lock, error);
  }
  /* The interval never stays the same, or a slip of exactly one tick between polls would pass for a lock. */
  uint32_t longer = lock->interval < lock->longest ? lock->interval * 9 / 8 : lock->longest / 2;
  lock->countdown = lock->interval = 1 + (missed ? lock->interval / 4 : longer);
  return well_timed && settle(lock);
}
