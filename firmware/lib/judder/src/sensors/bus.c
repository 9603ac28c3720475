/* Registers, over I2C or SPI. Samples are read as they lie, since the core runs only on little-endian chips. */
#include "dsp/speed.h"
#include "sensors/sensor.h"

#define SPI_READ 0x80 /* in a register's address */

JUDDER_INLINE int read_registers(const judder_device *device, uint8_t reg, void *data, size_t size) {
  const judder_port *port = device->port;
  if (size > 1) reg |= device->burst;
  if (device->on_spi) return port->spi_transfer(port->context, SPI_READ | reg, NULL, data, size);
  return port->bus_transfer(port->context, device->address, &reg, 1, data, size);
}

int judder_bus_read(const judder_device *device, uint8_t reg, void *data, size_t size) {
  return read_registers(device, reg, data, size) ? JUDDER_BUS_FAILED : 0;
}

int judder_bus_read_records(const judder_device *device, uint8_t reg, void *records, size_t size, size_t count) {
  const size_t most = (device->on_spi ? JUDDER_SPI_TRANSFER_MAX : JUDDER_TRANSFER_MAX) / size;
  for (size_t done = 0; done < count; done += most) {
    const size_t now = count - done < most ? count - done : most;
    if (judder_bus_read(device, reg, (uint8_t *)records + done * size, now * size)) return JUDDER_BUS_FAILED;
  }
  return 0;
}

int judder_bus_write(const judder_device *device, const uint8_t (*pairs)[2], size_t count) {
  const judder_port *port = device->port;
  for (size_t i = 0; i < count; i++) {
    const int failed = device->on_spi ? port->spi_transfer(port->context, pairs[i][0], &pairs[i][1], NULL, 1)
                                      : port->bus_transfer(port->context, device->address, pairs[i], 2, NULL, 0);
    if (failed) return JUDDER_BUS_FAILED;
  }
  return 0;
}

int judder_bus_read_sample(const judder_device *device, uint8_t reg, int shift, int16_t sample[3]) {
  if (read_registers(device, reg, sample, 3 * sizeof *sample)) return JUDDER_BUS_FAILED;
  sample[0] >>= shift;
  sample[1] >>= shift;
  sample[2] >>= shift;
  return 0;
}

/* Eight bits and an acknowledgement see any byte out. Each clock tries a STOP, which succeeds as soon as the sensor
 * lets go of SDA; waiting for a high bit first could leave the next, low, bit in the STOP's way. */
static bool clock_free(const judder_port *port) {
  for (int clock = 0; clock < 9; clock++) {
    port->bus_pins(port->context, false, true);
    port->bus_pins(port->context, false, false);
    port->bus_pins(port->context, true, false);
    if (port->bus_pins(port->context, true, true)) return true;
  }
  return false;
}

judder_bus_state judder_bus_reset(const judder_port *port) {
  judder_bus_state state = JUDDER_BUS_IDLE;
  if (port->bus_pins && !port->bus_pins(port->context, true, true)) {
    state = clock_free(port) ? JUDDER_BUS_FREED : JUDDER_BUS_STUCK;
  }
  if (port->bus_open) port->bus_open(port->context);
  return state;
}
