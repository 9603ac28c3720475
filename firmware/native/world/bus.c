/* The wires of I2C and SPI. */
#include <string.h>

#include "parts.h"

#define BYTE_MICROS 23 /* nine bits at 400 kHz */
#define TIMEOUT_MICROS 20000

static bool controller_on, scl_high = true, sda_released = true;
/* A sensor that was cut off in mid-read goes on with its byte as it is clocked, and is deaf until a STOP. */
static bool interrupted;
static unsigned bits_to_send; /* lowest first */

void bus_interrupt_read(void) {
  interrupted = true;
  bits_to_send = ~0xFFu; /* the worst case: a whole byte of zeros */
}

static bool sda_level(void) {
  return sda_released && !world.fault[FAULT_SDA_LOW] && (!interrupted || bits_to_send & 1);
}

int world_scl_held(void) { return world.fault[FAULT_BUTTON_ON_SCL] && world_button(); }

int world_bus_pins(int scl, int sda) {
  controller_on = false;
  world.now += 5;
  bool scl_was_high = scl_high, sda_was_high = sda_level();
  scl_high = scl && !world_scl_held();
  sda_released = sda;
  if (scl_was_high && !scl_high) bits_to_send = bits_to_send >> 1 | 1u << 31;
  if (scl_was_high && scl_high && !sda_was_high && sda_level()) interrupted = false;
  return sda_level();
}

void world_bus_open(void) {
  controller_on = sda_released = true;
  scl_high = !world_scl_held();
}

int world_bus_transfer(int address, const uint8_t *out, int out_size, uint8_t *in, int in_size) {
  if (world_scl_held()) bus_interrupt_read();
  if (!controller_on || !sda_level()) {
    world.now += TIMEOUT_MICROS;
    return -1;
  }
  world.now += BYTE_MICROS;
  if (interrupted || !sensor_answers(address) || (in_size && world.fault[FAULT_REFUSING])) return -1;
  if (out_size) sensor_transfer(out[0], out + 1, out_size - 1, in, in_size);
  world.now += (uint64_t)(out_size + in_size + (in_size > 0)) * BYTE_MICROS;
  return 0;
}

/* Nothing acknowledges. With no chip to drive it, the line in is pulled up. */
int world_spi_transfer(int command, const uint8_t *out, uint8_t *in, int size) {
  world.now += SPI_BYTE_MICROS;
  if (in) memset(in, 0xFF, (size_t)size);
  const bool reading = command & 0x80;
  if (sensor_on_spi() && reading == (in != NULL)) {
    sensor_transfer(command & 0x7F, out, reading ? 0 : size, in, reading ? size : 0);
  }
  world.now += (uint64_t)size * SPI_BYTE_MICROS;
  return 0;
}
