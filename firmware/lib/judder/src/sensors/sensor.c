/* The list of drivers, and the search for the sensor that is attached. */
#include "sensors/sensor.h"

/* A new sensor adds a line here. */
#define EACH_DRIVER(DO) \
  DO(judder_msa301)     \
  DO(judder_msa311)     \
  DO(judder_mpu6050)    \
  DO(judder_adxl345)    \
  DO(judder_lis3dh)     \
  DO(judder_lsm6dso)    \
  DO(judder_iis3dwb)

#define DECLARE(driver) extern const judder_driver driver;
#define POINT_TO(driver) &driver,
EACH_DRIVER(DECLARE)
static const judder_driver *const DRIVERS[] = {NULL, EACH_DRIVER(POINT_TO)};
_Static_assert(JUDDER_COUNT(DRIVERS) <= JUDDER_OWN_SOURCE, "each driver has a kind of its own");

const judder_driver *judder_sensor_driver(unsigned sensor) {
  return sensor == JUDDER_OWN_SOURCE ? NULL : DRIVERS[sensor % JUDDER_ON_SPI];
}

const judder_bus *judder_sensor_bus(unsigned sensor) {
  const judder_driver *driver = judder_sensor_driver(sensor);
  return sensor & JUDDER_ON_SPI ? &driver->spi : &driver->i2c;
}

float judder_nearest_rate(unsigned sensor, float wanted) {
  const float fastest = judder_sensor_bus(sensor)->fastest_rate;
  return judder_sensor_driver(sensor)->nearest_rate(wanted < fastest ? wanted : fastest);
}

static bool answers_as(const judder_driver *driver, judder_device *device, judder_search_result *others) {
  if (!device->on_spi && judder_bus_read(device, driver->id_register, NULL, 0)) return false;
  if (judder_bus_read(device, driver->id_register, &device->id, 1)) {
    others->unreadable = true;
    return false;
  }
  for (const uint8_t *known = driver->ids; *known; known++) {
    if (*known == device->id) return true;
  }
  const bool idle_line = device->on_spi && (device->id == 0x00 || device->id == 0xFF);
  if (!idle_line) others->unknown_chip = (uint16_t)(device->address << 8 | device->id);
  return false;
}

unsigned judder_sensor_find(judder_device *device, bool on_spi, judder_search_result *others) {
  if (on_spi ? !device->port->spi_transfer : !device->port->bus_transfer) return JUDDER_NO_SENSOR;
  device->on_spi = on_spi;
  for (unsigned place = 1; place < JUDDER_COUNT(DRIVERS); place++) {
    const unsigned sensor = on_spi ? place + JUDDER_ON_SPI : place;
    const judder_bus *bus = judder_sensor_bus(sensor);
    if (bus->fastest_rate == 0) continue;
    device->burst = bus->burst;
    for (int i = 0; i < (bus->addresses[1] ? 2 : 1); i++) {
      device->address = bus->addresses[i];
      if (answers_as(DRIVERS[place], device, others)) return sensor;
    }
  }
  return JUDDER_NO_SENSOR;
}

unsigned judder_nearest_index(const uint16_t *rates, unsigned count, float wanted) {
  unsigned i = 0;
  while (i + 1 < count && wanted * wanted > (float)rates[i] * rates[i + 1]) i++;
  return i;
}
