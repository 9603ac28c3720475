/* Times the reads of a sensor that has no FIFO by the sensor's own clock.
 *
 * Such a chip holds each sample until its next tick. Read by another clock, the samples' ages would beat, and put false
 * tones beside each true one that move as either clock drifts. So each read is aimed midway between two ticks. After
 * one read in many, the chip is polled until its data change, and that moment corrects the estimate of the ticks' phase
 * and period. Times are in microseconds, and wrap. */
#ifndef JUDDER_PHASE_LOCK_H
#define JUDDER_PHASE_LOCK_H

#include "dsp/speed.h"
#include "sensors/sensor.h"

typedef struct {
  uint32_t nominal, period;   /* from tick to tick, in 256ths of a microsecond */
  uint32_t average, averaged; /* of the period, and over how many polls */
  uint32_t settled;           /* that average, as of its last change of 0.05% or more */
  uint32_t ticks_a_sample;    /* in 65536ths */
  uint32_t tick_fraction, time_fraction;
  uint32_t read_at; /* when the sample is to be read */
  bool seen;        /* a tick has been seen since the restart */
  uint32_t ticks_since_seen;
  uint32_t interval, longest; /* samples from one poll to the next: now, and at most */
  uint32_t countdown;         /* samples before the next poll, which is due at 0 */
} judder_phase_lock;

/* Rates are nominal, in Hz. `clock_ratio` is the chip's true rate over its nominal one, or 0 if that is not known. */
void judder_lock_configure(judder_phase_lock *lock, float rate, float tick_rate, float clock_ratio);
/* Forgets the phase, and keeps the period. */
void judder_lock_restart(judder_phase_lock *lock, uint32_t read_at);
/* Waits for the tick that follows `sample`, which was read at `now`. Returns 0, JUDDER_BUS_FAILED, or 1 if `settled`
 * has changed. */
int judder_lock_poll(judder_phase_lock *lock, const judder_driver *driver, const judder_device *device,
                     const int16_t sample[3], uint32_t now);

/* Moves on to the next sample, and returns its `read_at`. */
JUDDER_INLINE uint32_t judder_lock_advance(judder_phase_lock *lock) {
  lock->tick_fraction = (lock->tick_fraction & 0xFFFF) + lock->ticks_a_sample;
  uint32_t ticks = lock->tick_fraction >> 16;
  lock->time_fraction = (lock->time_fraction & 0xFF) + ticks * lock->period;
  lock->ticks_since_seen += ticks;
  lock->countdown--;
  return lock->read_at += lock->time_fraction >> 8;
}

#endif
