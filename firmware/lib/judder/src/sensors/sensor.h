/* What a sensor's driver provides, and the register calls it is written with. docs/new-sensor.md walks through one. */
#ifndef JUDDER_SENSOR_H
#define JUDDER_SENSOR_H

#include "judder_port.h"

#define JUDDER_BATCH 64 /* samples in one call of a driver's `read` */
#define JUDDER_BUS_FAILED (-1)
#define JUDDER_COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct {
  const judder_port *port;
  bool on_spi;
  uint8_t address, burst, id; /* the address on I2C; `burst` is from the driver's judder_bus */
  uint16_t fifo_room;         /* samples that the FIFO could still take, when the driver's `read` asked it */
} judder_device;

typedef struct {
  float g;            /* at full scale */
  float g_per_count;  /* of what the driver's `read` gives */
  int16_t full_scale; /* counts, from which a sample is clipped */
  uint8_t code;       /* the driver's own, for `configure` */
} judder_range;

/* How a sensor works on one bus. It is all zeros for a bus that the sensor is not looked for on. */
typedef struct {
  float usual_rate, fastest_rate; /* Hz: the default, and the most that this bus can carry */
  uint8_t burst;                  /* bits that a register's address needs, to step on after each byte */
  uint8_t addresses[2];           /* on I2C; 0 where there is no second */
} judder_bus;

typedef struct {
  const char *name;
  judder_bus i2c, spi;
  uint8_t id_register;
  uint8_t ids[10];            /* ended by 0 */
  uint8_t wake[2];            /* a register and its value, written 20 ms before `configure` */
  const judder_range *ranges; /* narrowest first */
  uint8_t range_count;
  uint16_t fifo_samples; /* that its FIFO holds; 0 if it has none, and is to be read in step with its ticks */

  float (*nearest_rate)(float wanted);
  /* `rate` came from nearest_rate, or is any up to `fastest_rate` for a sensor with no FIFO. */
  int (*configure)(const judder_device *device, float rate, uint8_t range_code);
  /* Reads up to JUDDER_BATCH samples, and sets `fifo_room` if there is a FIFO. Returns how many, JUDDER_OVERFLOWED or
   * JUDDER_BUS_FAILED. SPI has no acknowledgement, so a status that the chip cannot give is a failure of the bus. */
  int (*read)(judder_device *device, int16_t (*samples)[3]);

  /* Only for a sensor with a FIFO. Empties it. */
  int (*flush)(const judder_device *device);

  /* Only for a sensor with no FIFO. */
  float (*tick_rate)(float rate); /* Hz at which `configure` has the chip itself sample */
  /* Looks quickly at the chip's data. Returns 1 if they are no longer `sample`, 0 if they are, or JUDDER_BUS_FAILED. */
  int (*differs)(const judder_device *device, const int16_t sample[3]);
} judder_driver;

/* A sensor's kind is a number: none, a driver's place in the list from 1, or the port's own source. JUDDER_ON_SPI is
 * added for a sensor on that bus. */
enum { JUDDER_NO_SENSOR = 0, JUDDER_OWN_SOURCE = 31, JUDDER_ON_SPI = 32 };

/* NULL if that kind has no driver. */
const judder_driver *judder_sensor_driver(unsigned sensor);
/* For a kind that has a driver. */
const judder_bus *judder_sensor_bus(unsigned sensor);
float judder_nearest_rate(unsigned sensor, float wanted); /* that its bus can carry */

/* What a search found instead of a sensor. */
typedef struct {
  bool unreadable;       /* something acknowledged its address but could not be read */
  uint16_t unknown_chip; /* the address (0 on SPI), times 256, plus the ID of a chip that no driver knows; or 0 */
} judder_search_result;

/* Tries every driver on one bus. Returns the sensor and fills in `device`, or returns JUDDER_NO_SENSOR. */
unsigned judder_sensor_find(judder_device *device, bool on_spi, judder_search_result *others);

/* The entry of an ascending table that is nearest to `wanted`, by ratio. */
unsigned judder_nearest_index(const uint16_t *rates, unsigned count, float wanted);

/* These work on either bus, and return 0 or JUDDER_BUS_FAILED. */
int judder_bus_read(const judder_device *device, uint8_t reg, void *data, size_t size);
/* Reads `count` records of `size` bytes from a FIFO's register, in as few transfers as the bus allows. */
int judder_bus_read_records(const judder_device *device, uint8_t reg, void *records, size_t size, size_t count);
/* Writes {register, value} pairs in turn. */
int judder_bus_write(const judder_device *device, const uint8_t (*pairs)[2], size_t count);
#define JUDDER_BUS_WRITE(device, pairs) judder_bus_write(device, pairs, JUDDER_COUNT(pairs))
/* Reads one little-endian sample, and drops `shift` low bits. */
int judder_bus_read_sample(const judder_device *device, uint8_t reg, int shift, int16_t sample[3]);

typedef enum { JUDDER_BUS_IDLE, JUDDER_BUS_FREED, JUDDER_BUS_STUCK } judder_bus_state;

/* Clocks SDA free if a sensor holds it, as one does after a reset in mid-read, and starts the I2C controller. */
judder_bus_state judder_bus_reset(const judder_port *port);

#endif
