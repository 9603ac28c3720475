/* All that surrounds a firmware: clock, buses, sensor, machine, flash, serial line, radio, pins and their faults.
 *
 * It knows nothing of the core, and takes only numbers and buffers, so another runtime can call it as a shared library:
 *
 *   while (world_power_on()) { boot; do work; while (world_sleep(micros)); }
 *
 * Lines on standard input control it (docs/simulate.md). It reads them inside those two calls.
 */
#ifndef WORLD_H
#define WORLD_H

#include <stdint.h>

#define WORLD_SECTOR 4096
#define WORLD_STORAGE_SIZE (32 * WORLD_SECTOR)
#define WORLD_OVERFLOWED (-2)
#define WORLD_NO_WIFI 2

/* Adds a control line, to be obeyed before those on standard input. */
void world_queue(const char *line);
/* Waits until the board is to run, and returns 1; or returns 0 when the control lines have ended. */
int world_power_on(void);
enum { WORLD_POWER_ON, WORLD_RESTART, WORLD_BROWNOUT, WORLD_PANIC, WORLD_WATCHDOG, WORLD_RESET_CAUSES };
int world_reset_cause(void);
/* Lets time pass, perhaps less than asked. Returns 0 if the board has lost power. */
int world_sleep(uint32_t micros);
uint32_t world_micros(void);
/* While this is 1 the main loop must not run, as if other work held it up. */
int world_loop_busy(void);

/* Each int below is 0 on success and negative on failure, unless it says otherwise. */

int world_bus_transfer(int address, const uint8_t *out, int out_size, uint8_t *in, int in_size);
int world_bus_pins(int scl, int sda); /* takes the pins from the controller, and returns the level of SDA */
int world_scl_held(void);             /* 1 while a button that shares its pin is pressed */
void world_bus_open(void);            /* gives them back */
/* Sends `command`, and then writes or reads, whichever buffer is not NULL. */
int world_spi_transfer(int command, const uint8_t *out, uint8_t *in, int size);

int world_has_replay(void);
double world_replay_rate(void); /* Hz */
int world_in_lockstep(void);    /* 1 if the replay is played once, a sample for each that is read */
/* The g in a count of the generic source, in that window since the reset; 0 if the sensor is on the bus. */
double world_source_scale(uint32_t window);
/* The milliseconds for which the recording paused before that window. A replay in lockstep leaves them out. */
uint32_t world_replay_pause(uint32_t window);
int world_source_read(int16_t *samples, int room); /* returns how many x y z, -1 or WORLD_OVERFLOWED */

int world_serial_read(void); /* a byte, or -1 */
int world_serial_write(const char *line, int size);
void world_indicate(int buzzer, int led);
int world_button(void); /* 1 while it is pressed */

const uint8_t *world_storage(void); /* NOR flash: writing can only clear bits */
int world_storage_size(void);
int world_storage_erase(int offset);
int world_storage_write(int offset, const void *data, int size);

/* A job for the MQTT client is some words and then a send. judder/virtual/radio.py has their order. */
void world_radio_word(const void *data, int size);
void world_radio_uint16(int value);
void world_radio_send(void);
int world_radio_outcome(void);                 /* 0 while it works, then 1 for done, WORLD_NO_WIFI or another trouble */
int world_radio_receive(char *text, int room); /* a subscribed message's size, or 0; a longer one is dropped */
uint32_t world_random(void);

const void *world_built_in(void); /* the image that was "flashed" with the firmware, or NULL */
int world_built_in_size(void);
uint32_t world_build_id(void);
uint64_t world_board_id(void);

#endif
