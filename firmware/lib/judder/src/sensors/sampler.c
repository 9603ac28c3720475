#include "sensors/sampler.h"

enum { SEARCH, WAIT_FOR_BUS, RESUME, WAKE, CONFIGURE, BEGIN, READ };

/* Microseconds. */
enum {
  LONGEST_WAIT = 100000,
  LONGEST_POLL = 20000,
  RETRY = 500000,
  WAKING = 20000,
  SETTLING = 50000,
  BOUNCE = 30000,           /* of a button */
  LONGEST_PRESS = 20000000, /* after which SCL is taken to be shorted */
  SILENCE = 10000,          /* beyond three samples' time, before the sensor counts as frozen */
  SOURCE_SILENCE = 500000,  /* a sketch may hand its samples over in bursts */
  OVERFLOW_HOLD = 500000,   /* so that repeated overflows read as one fault */
  RATE_SPAN = 1000000,
  SAMPLE_ON_I2C = 135, /* six bytes at 400 kHz */
  SAMPLE_ON_SPI = 12,  /* and at 4 MHz */
};
enum { SOURCE_FIFO = 256 };  /* samples that a sketch's own source is taken to hold */
enum { RATE_SAMPLES = 150 }; /* a count is off by one at most, so this many give the rate to 0.7% */
#define LEAST_NOISE 200e-6f  /* g per root Hz, which is about the quietest sensor's here */

JUDDER_INLINE uint32_t clock_now(const judder_sampler *sampler) {
  return sampler->device.port->micros(sampler->device.port->context);
}

static bool on_timer(const judder_sampler *sampler) { return sampler->driver && !sampler->driver->fifo_samples; }

static void next_step(judder_sampler *sampler, uint8_t step, uint32_t wait) {
  sampler->step = step;
  sampler->due = clock_now(sampler) + wait;
}

JUDDER_INLINE uint32_t ring_room(const judder_channel *channel) {
  return JUDDER_RING - (channel->head - judder_load(&channel->tail));
}

JUDDER_INLINE bool marker_due(const judder_sampler *sampler) {
  return sampler->status.word != sampler->reported.word || sampler->lost;
}

/* Tells the loop of any change or loss. Returns false while the ring is too full for that. */
static bool send_markers(judder_sampler *sampler) {
  judder_channel *channel = sampler->channel;
  while (marker_due(sampler)) {
    if (!ring_room(channel)) return false;
    int16_t *entry = channel->ring[channel->head % JUDDER_RING];
    entry[0] = JUDDER_MARKER;
    entry[1] = sampler->status.word;
    entry[2] = sampler->lost < INT16_MAX ? (int16_t)sampler->lost : INT16_MAX;
    sampler->lost -= (uint32_t)entry[2];
    sampler->reported = sampler->status;
    judder_publish(&channel->head, channel->head + 1);
  }
  return true;
}

static uint64_t fine_period(const judder_sampler *sampler) { /* in 65536ths of a microsecond */
  return (uint64_t)sampler->period << 16 | sampler->period_fraction;
}

static void account_for(judder_sampler *sampler, uint32_t samples) {
  sampler->accounted_until += (uint32_t)(samples * fine_period(sampler) >> 16);
}

static void count_lost_until(judder_sampler *sampler, uint32_t now) {
  if (!sampler->streaming || (int32_t)(now - sampler->accounted_until) < 0) return;
  const uint32_t missed = (uint32_t)(((uint64_t)(now - sampler->accounted_until) << 16) / fine_period(sampler));
  sampler->lost += missed;
  account_for(sampler, missed);
}

/* Starts again from the search. The first try is at once; a fault that lasts is retried less often. */
static void fail(judder_sampler *sampler, judder_health health) {
  next_step(sampler, SEARCH, sampler->status.health == JUDDER_HEALTH_OK ? 0 : RETRY);
  sampler->status.health = health;
}

static bool button_holds_bus(const judder_sampler *sampler) {
  const judder_port *port = sampler->device.port;
  return port->bus_held && !port->source && !sampler->device.on_spi && sampler->streaming &&
         clock_now(sampler) - sampler->accounted_until < LONGEST_PRESS && port->bus_held(port->context);
}

/* Unless a button explains it, the search finds out why: the sensor may be gone, or holding the bus. */
static void bus_failed(judder_sampler *sampler) {
  if (sampler->status.health == JUDDER_HEALTH_OK && button_holds_bus(sampler)) {
    next_step(sampler, WAIT_FOR_BUS, BOUNCE);
    return;
  }
  sampler->read_failed = true;
  fail(sampler, sampler->status.health);
}

static void wait_for_bus(judder_sampler *sampler) {
  next_step(sampler, button_holds_bus(sampler) ? WAIT_FOR_BUS : RESUME, BOUNCE);
}

/* The press may have cut a read short, which leaves the sensor holding SDA. */
static void resume(judder_sampler *sampler) {
  judder_bus_reset(sampler->device.port);
  next_step(sampler, WAKE, 0);
}

static void overflowed(judder_sampler *sampler, uint32_t now) {
  uint32_t stalls = judder_load(&sampler->channel->stalls);
  if (stalls % 2 || stalls != sampler->stalls_seen) return; /* our own write to flash: a gap, but no fault */
  sampler->status.health = JUDDER_HEALTH_OVERFLOW;
  sampler->last_overflow = now;
}

static void search(judder_sampler *sampler) {
  const judder_port *port = sampler->device.port;
  judder_search_result others = {0};
  unsigned sensor = JUDDER_OWN_SOURCE;
  judder_bus_state bus = JUDDER_BUS_IDLE;
  if (!port->source) {
    bus = judder_bus_reset(port);
    sensor = bus == JUDDER_BUS_STUCK ? JUDDER_NO_SENSOR : judder_sensor_find(&sampler->device, false, &others);
    if (!sensor) sensor = judder_sensor_find(&sampler->device, true, &others);
    if (sensor & JUDDER_ON_SPI) { /* I2C's troubles are not this sensor's */
      bus = JUDDER_BUS_IDLE;
      others.unreadable = false;
    }
  }
  judder_publish(&sampler->channel->unknown_chip, others.unknown_chip);
  if (bus != JUDDER_BUS_IDLE) {
    sampler->status.health = JUDDER_HEALTH_BUS_STUCK;
  } else if (others.unreadable || (sensor && sampler->read_failed)) {
    sampler->status.health = JUDDER_HEALTH_UNREADABLE;
  } else if (!sensor) {
    sampler->status.health = JUDDER_HEALTH_ABSENT;
  }
  sampler->read_failed = false;
  if (sensor && sensor != sampler->status.kind) {
    sampler->status.kind = sensor & 63;
    sampler->driver = judder_sensor_driver(sensor);
    judder_publish(&sampler->channel->clock_ratio, 0);
  }
  next_step(sampler, sensor ? WAKE : SEARCH, sensor ? 0 : RETRY);
}

static void wake(judder_sampler *sampler) {
  if (sampler->driver && judder_bus_write(&sampler->device, &sampler->driver->wake, 1)) {
    bus_failed(sampler);
  } else {
    next_step(sampler, CONFIGURE, WAKING);
  }
}

/* Where a count is much larger than the noise, a live sensor at rest can give the same sample for hours. Noise of a
 * third of a count breaks a run of 100 on three axes, and a shorter run takes a whole count to rule out. */
static bool is_noisy(const judder_sampler *sampler) {
  float least = sampler->driver->ranges[sampler->request.range_index].g_per_count;
  if (sampler->frozen_after >= JUDDER_FROZEN_AFTER) least /= 3;
  return LEAST_NOISE * LEAST_NOISE * sampler->rate / 2 >= least * least;
}

static void set_rate(judder_sampler *sampler) {
  const judder_driver *driver = sampler->driver;
  float rate = (float)judder_load(&sampler->channel->millihertz) / 1000;
  if (on_timer(sampler)) {
    float tick_rate = driver->tick_rate(rate);
    sampler->rate = rate < tick_rate ? rate : tick_rate;
    float clock_ratio = (float)sampler->channel->clock_ratio / JUDDER_CLOCK_RATIO_ONE;
    judder_lock_configure(&sampler->lock, sampler->rate, tick_rate, clock_ratio);
  } else {
    sampler->rate = driver ? judder_nearest_rate(sampler->status.kind, rate) : sampler->device.port->source->rate;
  }
  float period = 1e6f / sampler->rate;
  sampler->period = (uint32_t)period;
  sampler->period_fraction = (uint16_t)((period - (float)sampler->period) * 65536);
  /* A quarter of the FIFO, which leaves the rest as slack. */
  const uint32_t interval = sampler->period * (driver ? driver->fifo_samples : SOURCE_FIFO) / 4;
  sampler->poll_interval = interval < LONGEST_POLL ? interval : LONGEST_POLL;
}

static void configure(judder_sampler *sampler) {
  const judder_driver *driver = sampler->driver;
  judder_sensor_request request = {.word = judder_load(&sampler->channel->request)};
  if (!request.word) {
    next_step(sampler, CONFIGURE, WAKING);
    return;
  }
  if (request.word != sampler->request.word) {
    sampler->streaming = false;
    sampler->lost = 0;
  }
  if (driver && request.range_index >= driver->range_count) { /* it was meant for the sensor before this one */
    next_step(sampler, CONFIGURE, WAKING);
    return;
  }
  sampler->request = request;
  sampler->status.sequence = request.sequence;
  set_rate(sampler);
  const judder_source *source = sampler->device.port->source;
  sampler->frozen_after = source && source->replayed ? UINT32_MAX : judder_load(&sampler->channel->frozen_after);
  sampler->full_scale = driver ? driver->ranges[request.range_index].full_scale : INT16_MAX;
  sampler->noisy = !driver || is_noisy(sampler);
  sampler->overall = sampler->recent = (judder_sample_count){0, 0};
  if (driver && driver->configure(&sampler->device, sampler->rate, driver->ranges[request.range_index].code)) {
    bus_failed(sampler);
  } else {
    next_step(sampler, BEGIN, driver ? SETTLING + (driver->flush ? 8 * sampler->period : 0) : 0);
  }
}

static void begin(judder_sampler *sampler) {
  if (sampler->driver && sampler->driver->flush && sampler->driver->flush(&sampler->device)) {
    bus_failed(sampler);
    return;
  }
  next_step(sampler, READ, 0);
  count_lost_until(sampler, sampler->due);
  if (sampler->streaming && !sampler->lost) sampler->lost = 1; /* however brief, it was a gap */
  sampler->accounted_until = sampler->last_arrival = sampler->due;
  judder_lock_restart(&sampler->lock, sampler->due);
  sampler->repeats = 0;
  sampler->timing = sampler->driver != NULL;
}

JUDDER_INLINE bool clips(int count, int full_scale) { return __builtin_abs(count) >= full_scale; }

/* Whether a sample may go into the ring, when the sensor was not healthy before it or the loop has yet to be told of
 * something. Otherwise it counts as lost. */
JUDDER_NOINLINE bool admit(judder_sampler *sampler, uint32_t now) {
  const judder_health health = (judder_health)sampler->status.health;
  /* A frozen sensor has to move, and one off its rate to be measured again, before it counts as healthy. */
  if (health == JUDDER_HEALTH_OFF_RATE || (health == JUDDER_HEALTH_FROZEN && sampler->repeats)) {
    sampler->lost += sampler->streaming;
    return false;
  }
  if (health != JUDDER_HEALTH_OVERFLOW || now - sampler->last_overflow > OVERFLOW_HOLD) {
    sampler->status.health = JUDDER_HEALTH_OK;
  }
  sampler->streaming = true;
  if (send_markers(sampler) && ring_room(sampler->channel)) return true;
  sampler->lost++;
  if (!sampler->request.snapshots) overflowed(sampler, now);
  return false;
}

/* Checks a fresh sample and passes it on. Returns false if the sensor has frozen. */
JUDDER_INLINE bool deliver(judder_sampler *sampler, const int16_t sample[3], uint32_t now) {
  judder_channel *channel = sampler->channel;
  const int x = sample[0], y = sample[1], z = sample[2];
  if (JUDDER_UNLIKELY(x == sampler->last[0] && y == sampler->last[1] && z == sampler->last[2]) &&
      (sampler->noisy || !(x | y | z))) { /* zeros are from a chip that has gone back to sleep */
    if (++sampler->repeats + 1 >= sampler->frozen_after) {
      sampler->lost += sampler->streaming;
      fail(sampler, JUDDER_HEALTH_FROZEN);
      return false;
    }
  } else {
    sampler->repeats = 0;
    sampler->last[0] = (int16_t)x;
    sampler->last[1] = (int16_t)y;
    sampler->last[2] = (int16_t)z;
  }
  const bool as_usual = sampler->status.health == JUDDER_HEALTH_OK && sampler->streaming && !marker_due(sampler);
  if (JUDDER_UNLIKELY(!as_usual || !ring_room(channel)) && !admit(sampler, now)) return true;
  const uint32_t head = channel->head;
  int16_t *entry = channel->ring[head % JUDDER_RING];
  entry[0] = (int16_t)(x > -INT16_MAX ? x : -INT16_MAX); /* never JUDDER_MARKER */
  entry[1] = (int16_t)y;
  entry[2] = (int16_t)z;
  judder_publish(&channel->head, head + 1);
  const int full_scale = sampler->full_scale;
  if (clips(x, full_scale) || clips(y, full_scale) || clips(z, full_scale))
    judder_publish(&channel->clipped, channel->clipped + 1);
  return true;
}

static float clock_ratio_of(const judder_sampler *sampler, judder_sample_count count) {
  return (float)count.samples * 1e6f / ((float)count.micros * sampler->rate);
}

/* Times the sensor's clock against the board's. */
static void measure(judder_sampler *sampler, uint32_t samples, uint32_t micros) {
  judder_sample_count *recent = &sampler->recent, *overall = &sampler->overall;
  recent->samples += samples;
  recent->micros += micros;
  if (recent->micros < RATE_SPAN || recent->samples < RATE_SAMPLES) return;
  float clock_ratio = clock_ratio_of(sampler, *recent);
  if (clock_ratio < 0.9f || clock_ratio > 1.1f) {
    fail(sampler, JUDDER_HEALTH_OFF_RATE);
    return;
  }
  if (sampler->status.health == JUDDER_HEALTH_OFF_RATE) sampler->status.health = JUDDER_HEALTH_OK;
  if (overall->micros > 1u << 29) *overall = (judder_sample_count){overall->samples / 2, overall->micros / 2};
  overall->samples += recent->samples;
  overall->micros += recent->micros;
  *recent = (judder_sample_count){0, 0};
  judder_publish(&sampler->channel->clock_ratio,
                 (uint32_t)(clock_ratio_of(sampler, *overall) * JUDDER_CLOCK_RATIO_ONE));
}

static int poll_for_tick(judder_sampler *sampler, const int16_t sample[3], uint32_t now) {
  judder_phase_lock *lock = &sampler->lock;
  int outcome = judder_lock_poll(lock, sampler->driver, &sampler->device, sample, now);
  if (outcome > 0) {
    judder_publish(&sampler->channel->clock_ratio,
                   (uint32_t)((float)lock->nominal / (float)lock->settled * JUDDER_CLOCK_RATIO_ONE));
  }
  return outcome;
}

static void read_on_timer(judder_sampler *sampler, uint32_t now) {
  judder_phase_lock *lock = &sampler->lock;
  if (now - lock->read_at >= sampler->period) {
    uint32_t missed = (now - lock->read_at) / sampler->period;
    sampler->lost += missed;
    judder_lock_restart(lock, lock->read_at + missed * sampler->period);
    overflowed(sampler, now);
  }
  int16_t sample[1][3];
  if (sampler->driver->read(&sampler->device, sample) < 0 ||
      (!lock->countdown && poll_for_tick(sampler, sample[0], now) < 0)) {
    sampler->lost += sampler->streaming;
    bus_failed(sampler);
  } else {
    sampler->due = judder_lock_advance(lock);
    deliver(sampler, sample[0], now);
  }
  sampler->accounted_until = now;
}

/* A FIFO's status is read before its samples, and reading them clears the signs of an overflow. So the samples count
 * as overflowed if the board was held up in between for long enough to fill the FIFO. The chip's clock may be an eighth
 * fast. */
static int read_batch(judder_sampler *sampler, int16_t (*samples)[3], uint32_t started) {
  int count = sampler->driver->read(&sampler->device, samples);
  if (count <= 0) return count;
  uint32_t until_full = sampler->device.fifo_room * sampler->period / 8 * 7;
  uint32_t on_wire = (uint32_t)count * (sampler->device.on_spi ? SAMPLE_ON_SPI : SAMPLE_ON_I2C);
  return clock_now(sampler) - started > until_full + on_wire ? JUDDER_OVERFLOWED : count;
}

JUDDER_NOINLINE void read_fifo(judder_sampler *sampler, uint32_t now) {
  const judder_port *port = sampler->device.port;
  sampler->due = now + sampler->poll_interval;
  uint32_t total = 0, asked;
  int count;
  do {
    int16_t samples[JUDDER_BATCH][3];
    asked = clock_now(sampler);
    count = sampler->driver ? read_batch(sampler, samples, asked)
                            : port->source->read(port->context, samples, JUDDER_BATCH);
    if (count < 0) break;
    for (int i = 0; i < count; i++) {
      if (!deliver(sampler, samples[i], asked)) break;
    }
    total += (uint32_t)count;
  } while (count == JUDDER_BATCH && total < JUDDER_RING / 2 && sampler->step == READ);

  if (count == JUDDER_OVERFLOWED) {
    account_for(sampler, total);
    overflowed(sampler, clock_now(sampler));
    begin(sampler);
  } else if (count < 0) {
    bus_failed(sampler);
  } else if (sampler->step == READ) {
    uint32_t elapsed = asked - sampler->accounted_until;
    sampler->accounted_until = asked;
    if (total) sampler->last_arrival = asked;
    if (asked - sampler->last_arrival > (sampler->driver ? SILENCE : SOURCE_SILENCE) + 3 * sampler->period) {
      sampler->accounted_until = sampler->last_arrival;
      fail(sampler, JUDDER_HEALTH_FROZEN);
    } else if (sampler->timing) {
      measure(sampler, total, elapsed);
    }
    sampler->timing = true;
  }
}

uint32_t judder_sampler_run(judder_sampler *sampler) {
  uint32_t now = clock_now(sampler);
  if (sampler->step > CONFIGURE && judder_load(&sampler->channel->request) != sampler->request.word) {
    next_step(sampler, CONFIGURE, 0);
  } else if ((int32_t)(now - sampler->due) >= 0) {
    if (sampler->step == READ) {
      uint32_t stalls = judder_load(&sampler->channel->stalls);
      if (!sampler->poll_interval) {
        read_on_timer(sampler, now);
      } else {
        read_fifo(sampler, now);
      }
      sampler->stalls_seen = stalls;
    } else {
      static void (*const STEPS[])(judder_sampler *) = {search, wait_for_bus, resume, wake, configure, begin};
      if (sampler->step == SEARCH) count_lost_until(sampler, now);
      STEPS[sampler->step](sampler);
    }
    if (marker_due(sampler)) send_markers(sampler);
  }
  int32_t wait = (int32_t)(sampler->due - clock_now(sampler));
  return wait < 1 ? 1 : wait > LONGEST_WAIT ? LONGEST_WAIT : (uint32_t)wait;
}
