#include "sensors/tagged_fifo.h"

enum { FIFO_MODE = 0x0A, CONTROL_3 = 0x12, FIFO_STATUS = 0x3A, FIFO_DATA = 0x78 };
enum { BYPASS = 0, CONTINUOUS = 6, ENTRIES = 0x03FF, FULL_OR_OVERRUN = 0x6000 };
enum { AUTO_INCREMENT = 0x04, BLOCK_UPDATE = 0x40 }; /* the second as Linux's st_lsm6dsx sets it, against torn reads */
enum { RECORD_BYTES = 7, TAG_SHIFT = 3, ACCELEROMETER_TAG = 2 };

int judder_tagged_fifo_flush(const judder_device *device) {
  static const uint8_t STEPS[][2] = {
      {CONTROL_3, BLOCK_UPDATE | AUTO_INCREMENT}, {FIFO_MODE, BYPASS}, {FIFO_MODE, CONTINUOUS}};
  return JUDDER_BUS_WRITE(device, STEPS);
}

int judder_tagged_fifo_read(judder_device *device, int16_t (*samples)[3]) {
  uint16_t status;
  if (judder_bus_read(device, FIFO_STATUS, &status, sizeof status)) return JUDDER_BUS_FAILED;
  const int waiting = status & ENTRIES, count = waiting < JUDDER_BATCH ? waiting : JUDDER_BATCH;
  if (waiting == ENTRIES) return JUDDER_BUS_FAILED;
  if (status & FULL_OR_OVERRUN || waiting >= JUDDER_TAGGED_FIFO_SAMPLES) return JUDDER_OVERFLOWED;
  device->fifo_room = (uint16_t)(JUDDER_TAGGED_FIFO_SAMPLES - waiting);

  /* After a record's last byte, the chip's address goes back to the tag. */
  uint8_t records[JUDDER_BATCH][RECORD_BYTES];
  if (judder_bus_read_records(device, FIFO_DATA, records, RECORD_BYTES, (size_t)count)) return JUDDER_BUS_FAILED;
  for (int i = 0; i < count; i++) {
    const uint8_t *record = records[i];
    if (record[0] >> TAG_SHIFT != ACCELEROMETER_TAG) return JUDDER_BUS_FAILED;
    samples[i][0] = (int16_t)(record[1] | record[2] << 8);
    samples[i][1] = (int16_t)(record[3] | record[4] << 8);
    samples[i][2] = (int16_t)(record[5] | record[6] << 8);
  }
  return count;
}
