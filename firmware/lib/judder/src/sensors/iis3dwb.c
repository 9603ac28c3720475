/* ST IIS3DWB, which has one rate and hears up to 6.3 kHz. I2C is too slow for it. */
#include "sensors/tagged_fifo.h"

enum { FIFO_RATE = 0x09, WHO_AM_I = 0x0F, CONTROL_1 = 0x10, CONTROL_3 = 0x12, CONTROL_4 = 0x13 };
enum { QUEUE_EVERY_SAMPLE = 0x0A, MEASURE = 0xA0, RESET = 0x01, I2C_OFF = 0x04, RATE = 26667 };

static const judder_range RANGES[] = {
    {2, 0.061e-3f, 32767, 0}, {4, 0.122e-3f, 32767, 2}, {8, 0.244e-3f, 32767, 3}, {16, 0.488e-3f, 32767, 1}};

static float nearest_rate(float wanted) {
  (void)wanted;
  return RATE;
}

static int configure(const judder_device *device, float rate, uint8_t range_code) {
  (void)rate;
  const uint8_t settings[][2] = {
      {CONTROL_4, I2C_OFF},
      {CONTROL_1, (uint8_t)(MEASURE | range_code << 2)},
      {FIFO_RATE, QUEUE_EVERY_SAMPLE},
  };
  return JUDDER_BUS_WRITE(device, settings);
}

const judder_driver judder_iis3dwb = {
    .name = "IIS3DWB",
    .spi = {.usual_rate = RATE, .fastest_rate = RATE},
    .id_register = WHO_AM_I,
    .ids = {0x7B},
    .wake = {CONTROL_3, RESET}, /* of the filters and offsets that another sketch may have left */
    .ranges = RANGES,
    .range_count = JUDDER_COUNT(RANGES),
    .fifo_samples = JUDDER_TAGGED_FIFO_SAMPLES,
    .nearest_rate = nearest_rate,
    .configure = configure,
    .read = judder_tagged_fifo_read,
    .flush = judder_tagged_fifo_flush,
};
