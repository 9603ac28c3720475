/* The attached sensor at work: its clock, FIFO and register file. A sample takes its value when it is read out, from
 * the moment of its tick, so the FIFO is only a count. With no FIFO, the registers hold the last tick's sample. */
#include <string.h>

#include "chips.h"
#include "parts.h"

#define SOURCE_FIFO 256 /* samples */
/* A replay this many times as fast as the chip stands for the motion itself, and goes through the chip's filter. A
 * slower one is taken to have been through a sensor's filter already. */
#define FILTERED_FROM 4

static const chip *attached; /* NULL for none, or for the generic source */
static int address;          /* 0 on SPI */
static double source_scale, drift = 1;

static uint8_t registers[256], pointer;
static chip_mode mode;
static double last_tick; /* microseconds */
static bool fresh;       /* there has been a tick since `counts` was taken */
static bool unread;      /* there has been one since a sample was last read in full */
static int queued;       /* bytes */
static bool overflowed;
static bool latched; /* `counts` is the sample at the head of the FIFO */
static int16_t counts[3];
static unsigned words_read; /* from a tagged FIFO */
static uint64_t popped_at;
static uint64_t stall_micros;
static int reads_before_stall = -1;

static int fifo_bytes(void) { return attached ? attached->fifo_bytes : SOURCE_FIFO * 6; }

static double period(void) { return 1e6 / (mode.rate * drift); }

static void catch_up(void) {
  if (mode.rate == 0 || world.fault[FAULT_STALLED]) {
    last_tick = (double)world.now;
    return;
  }
  uint64_t ticks = (uint64_t)(((double)world.now - last_tick) / period());
  if (!ticks) return;
  last_tick += (double)ticks * period();
  fresh = unread = true;
  if (!mode.queueing) return;
  uint64_t bytes = (uint64_t)queued + 6 * ticks;
  if (bytes > (uint64_t)fifo_bytes()) {
    bytes = (uint64_t)fifo_bytes(); /* not always a whole number of samples */
    overflowed = true;
    latched = latched && mode.stops_full;
  }
  queued = (int)bytes;
}

/* Only a sample that is read in full moves the replay on. */
static void take(double micros, bool in_full) {
  float g[3];
  bool filtered = !world_in_lockstep() && world_replay_rate() >= FILTERED_FROM * mode.rate;
  const double bandwidth = filtered ? mode.bandwidth : 0;
  if (in_full) {
    replay_sample(micros, bandwidth, g);
  } else {
    replay_peek(micros, bandwidth, g);
  }
  if (world.fault[FAULT_FROZEN]) return;
  double most = (1 << (mode.bits - 1)) - 1;
  for (int axis = 0; axis < 3; axis++) {
    double exact = mode.axes >> axis & 1 ? g[axis] * mode.counts_per_g : 0;
    exact = exact > most ? most : exact > -most - 1 ? exact : -most - 1;
    counts[axis] = (int16_t)((int)(exact + 32768.5) - 32768);
    counts[axis] &= (int16_t)-(1 << mode.zero_bits);
  }
}

static void latch_head(void) {
  if (!latched && queued) take(last_tick - (queued - 1) / 6 * period(), true);
  latched = queued > 0;
}

static void pop(int bytes) {
  queued -= queued < bytes ? queued : bytes;
  if (queued % 6 == 0) latched = false;
}

static uint8_t sample_byte(int place) {
  unsigned word = (unsigned)counts[place / 2] << mode.shift;
  return (uint8_t)(place % 2 != mode.big_endian ? word >> 8 : word);
}

static void empty_fifo(void) {
  queued = 0;
  latched = overflowed = false;
}

void sensor_power_cycle(void) {
  memset(registers, 0, sizeof registers);
  memset(counts, 0, sizeof counts);
  empty_fifo();
  last_tick = (double)world.now;
  mode = (chip_mode){0};
  if (!attached) return;
  for (int i = 0; i < 3; i++) registers[attached->power_on[i][0]] = attached->power_on[i][1];
  registers[attached->id_register] = attached->id;
  mode = attached->mode(registers);
}

bool sensor_attach(const char *name, double number) {
  const size_t length = strlen(name);
  const bool spi = length > 4 && strcmp(name + length - 4, "-spi") == 0;
  const chip *named = chip_named(name, spi ? length - 4 : length);
  if (spi && !(named && named->has_spi)) return false;
  bool generic = strcmp(name, "generic") == 0 && number > 0;
  if (!named && !generic && strcmp(name, "none") != 0) return false;
  if (named && number != 0 && number != named->addresses[0] && number != named->addresses[1]) return false;
  attached = named;
  address = !named || spi ? 0 : number != 0 ? (int)number : named->addresses[0];
  source_scale = generic ? number : 0;
  sensor_power_cycle();
  return true;
}

void sensor_set_drift(double ratio) {
  catch_up();
  drift = ratio;
}

void sensor_stall_in_read(uint64_t micros, int reads) {
  stall_micros = micros;
  reads_before_stall = reads;
}

uint32_t sensor_settings(void) {
  uint32_t digest = 0;
  for (size_t i = 0; i < sizeof registers; i++) digest = digest * 257 + registers[i];
  return digest;
}

bool sensor_answers(int wanted) { return attached && wanted == address && !world.fault[FAULT_UNPLUGGED]; }

bool sensor_on_spi(void) { return sensor_answers(0); }

uint64_t sensor_slack(void) {
  return mode.rate > 0 && fifo_bytes() ? (uint64_t)(fifo_bytes() / 6 * period()) + 1 : 50000;
}

static void write_register(int reg, uint8_t value) {
  if (reg == attached->id_register) return;
  registers[reg] = value;
  if (attached->reset_register && reg == attached->reset_register && value & 1) sensor_power_cycle();
  if (attached->written && attached->written(registers, reg)) empty_fifo();
  double rate = mode.rate;
  mode = attached->mode(registers);
  if (mode.rate != rate) last_tick = (double)world.now;
  replay_align();
}

static void latch_last_tick(bool in_full) {
  if (!(in_full ? unread || (world_in_lockstep() && mode.rate > 0) : fresh)) return;
  take(last_tick, in_full);
  fresh = false;
  if (in_full) unread = false;
}

/* The tag has the accelerometer's number, 2, a count of two bits, and a bit that makes its parity even. */
static uint8_t tagged_byte(int place) {
  latch_head();
  if (place == 0) {
    unsigned tag = queued ? 2 << 3 | words_read % 4 << 1 : 0;
    return (uint8_t)(tag | (unsigned)__builtin_parity(tag));
  }
  if (place == 6) {
    pop(6);
    words_read++;
  }
  return sample_byte(place - 1);
}

/* `left` is how many bytes the transfer has still to read, with this one. */
static uint8_t read_register(int reg, bool first_of_data, int left) {
  int place = reg - attached->fifo_register;
  if (attached->pops == POPS_TAGGED && place >= 0 && place < 7) return tagged_byte(place);
  place = reg - attached->data_register;
  bool from_fifo = mode.queueing && attached->pops != POPS_BYTES && attached->pops != POPS_TAGGED;
  if (place >= 0 && place < 6) {
    if (from_fifo) {
      if (world.now >= popped_at + (uint64_t)attached->pop_micros) latch_head();
    } else if (first_of_data) {
      latch_last_tick(left >= 6);
    }
    uint8_t byte = sample_byte(place);
    if (from_fifo && place == 5 && attached->pops == POPS_AFTER_LAST_BYTE) pop(6);
    return byte;
  }
  if (attached->pops == POPS_BYTES && reg == attached->fifo_register) {
    latch_head();
    uint8_t byte = sample_byte((6 - queued % 6) % 6);
    pop(1);
    return byte;
  }
  int status = attached->fifo_status ? attached->fifo_status(reg, queued) : -1;
  return status < 0 ? registers[reg] : (uint8_t)status;
}

static int step_pointer(void) {
  int burst_bit = address ? attached->burst_bit : attached->spi_burst_bit, reg = pointer & ~burst_bit;
  bool stays = burst_bit ? reg == pointer : attached->pops == POPS_BYTES && reg == attached->fifo_register;
  if (attached->pops == POPS_TAGGED && reg == attached->fifo_register + 6) {
    pointer = attached->fifo_register;
  } else if (!stays && !mode.no_increment) {
    pointer++;
  }
  return reg;
}

void sensor_transfer(int command, const uint8_t *out, int out_size, uint8_t *in, int in_size) {
  if (in_size >= 6 && reads_before_stall >= 0 && reads_before_stall-- == 0) world.now += stall_micros;
  catch_up();
  pointer = (uint8_t)command;
  for (int i = 0; i < out_size; i++) write_register(step_pointer(), out[i]);
  bool data_read = false;
  for (int i = 0; i < in_size; i++) {
    int reg = step_pointer();
    in[i] = read_register(reg, !data_read, in_size - i);
    data_read |= reg >= attached->data_register && reg < attached->data_register + 6;
  }
  if (data_read && mode.queueing && attached->pops == POPS_AFTER_ANY_READ) {
    pop(6);
    popped_at = world.now + 6 * SPI_BYTE_MICROS; /* on I2C, the next address alone outlasts the pop */
  }
}

double world_source_scale(uint32_t window) { return source_scale * replay_gain(window); }

int world_source_read(int16_t *samples, int room) {
  if (source_scale == 0 || world.fault[FAULT_UNPLUGGED] || world.fault[FAULT_REFUSING]) return -1;
  if (mode.rate == 0) {
    mode = (chip_mode){
        .rate = world_replay_rate(), .counts_per_g = 1 / source_scale, .bits = 16, .axes = 7, .queueing = true};
    last_tick = (double)world.now;
  }
  catch_up();
  if (overflowed) {
    empty_fifo();
    replay_align();
    return WORLD_OVERFLOWED;
  }
  int count = 0;
  for (; count < room && queued && (!world_in_lockstep() || replay_left()); count++) {
    latch_head();
    memcpy(samples + 3 * count, counts, sizeof counts);
    pop(6);
  }
  return count;
}
