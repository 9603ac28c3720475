/* Analog Devices ADXL345, at full resolution: a count is the same size in every range. */
#include "sensors/sensor.h"

enum {
  DEVICE_ID = 0x00,
  RATE = 0x2C,
  POWER = 0x2D,
  FORMAT = 0x31,
  DATA = 0x32,
  FIFO_CONTROL = 0x38,
  FIFO_STATUS = 0x39
};
enum { RATE_25_HZ = 8, MEASURE = 0x08, FULL_RESOLUTION = 0x08, BYPASS = 0x00, STREAM = 0x80, ENTRIES = 0x3F };
enum { FIFO_SAMPLES = 32, SPI_BURST = 0x40 };

static const uint16_t RATES[] = {25, 50, 100, 200, 400, 800, 1600, 3200};
/* A narrower range would give no finer a count. Above 800 Hz every count is even. */
static const judder_range RANGES[] = {{16, 1.0f / 256, 4094, 3}};

static unsigned rate_index(float rate) { return judder_nearest_index(RATES, JUDDER_COUNT(RATES), rate); }

static float nearest_rate(float wanted) { return RATES[rate_index(wanted)]; }

static int configure(const judder_device *device, float rate, uint8_t range_code) {
  const uint8_t settings[][2] = {
      {RATE, (uint8_t)(RATE_25_HZ + rate_index(rate))},
      {FORMAT, (uint8_t)(FULL_RESOLUTION | range_code)},
  };
  return JUDDER_BUS_WRITE(device, settings);
}

static int flush(const judder_device *device) {
  static const uint8_t STEPS[][2] = {{FIFO_CONTROL, BYPASS}, {FIFO_CONTROL, STREAM}};
  return JUDDER_BUS_WRITE(device, STEPS);
}

static int read_fifo(judder_device *device, int16_t (*samples)[3]) {
  uint8_t status;
  if (judder_bus_read(device, FIFO_STATUS, &status, 1)) return JUDDER_BUS_FAILED;
  int waiting = status & ENTRIES;
  if (waiting == ENTRIES) return JUDDER_BUS_FAILED;
  if (waiting >= FIFO_SAMPLES) return JUDDER_OVERFLOWED;
  device->fifo_room = (uint16_t)(FIFO_SAMPLES - waiting);
  /* Any read of the data pops the FIFO, so each takes all six bytes of a sample. The pop takes 5 us, which on SPI pass
   * while two more registers and the next address are clocked. */
  for (int i = 0; i < waiting; i++) {
    int16_t registers[4];
    if (judder_bus_read(device, DATA, registers, device->on_spi ? 8 : 6)) return JUDDER_BUS_FAILED;
    samples[i][0] = registers[0];
    samples[i][1] = registers[1];
    samples[i][2] = registers[2];
  }
  return waiting;
}

const judder_driver judder_adxl345 = {
    .name = "ADXL345",
    /* Above 800 Hz, reading a sample a transfer leaves I2C too little slack. */
    .i2c = {.usual_rate = 400, .fastest_rate = 800, .addresses = {0x53, 0x1D}},
    .spi = {.usual_rate = 3200, .fastest_rate = 3200, .burst = SPI_BURST},
    .id_register = DEVICE_ID,
    .ids = {0xE5},
    .wake = {POWER, MEASURE},
    .ranges = RANGES,
    .range_count = JUDDER_COUNT(RANGES),
    .fifo_samples = FIFO_SAMPLES,
    .nearest_rate = nearest_rate,
    .configure = configure,
    .flush = flush,
    .read = read_fifo,
};
