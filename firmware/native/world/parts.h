/* How the parts of the world call each other. */
#ifndef WORLD_PARTS_H
#define WORLD_PARTS_H

#include <stdbool.h>
#include <stddef.h>

#include "world.h"

typedef enum {
  FAULT_UNPLUGGED,
  FAULT_FROZEN,
  FAULT_STALLED,
  FAULT_REFUSING,
  FAULT_SDA_LOW,
  FAULT_OVERFLOW,
  FAULT_BUSY,
  FAULT_WORN_FLASH,
  FAULT_BLOCKED,
  FAULT_WEAK_SUPPLY,
  FAULT_BUTTON_ON_SCL,
  FAULTS
} world_fault;

extern struct world {
  uint64_t now;    /* microseconds since the world began */
  uint64_t until;  /* when to read the next control line */
  uint32_t origin; /* what world_micros gives at 0 */
  bool powered, playing, ended;
  bool fault[FAULTS];
  bool buzzer, led;
  uint64_t released_at; /* the button */
  uint64_t board_id;
  int reset_cause, next_reset_cause; /* of this start, and of the next */
} world;

/* control.c: obeys lines until one lets time pass, or they end. */
void control_obey(void);

/* replay.c: the machine. */
bool replay_open(const char *path, double rate, uint64_t stride); /* a stride of 0 is for lockstep */
void replay_align(void);                    /* has the next sample taken be the first of a stride */
bool replay_open_windows(const char *path); /* two floats for each window: its gain, and the pause before it */
double replay_gain(uint32_t window);
/* The motion at that time, in g, after a low-pass filter of `bandwidth` Hz, or none for 0. */
void replay_sample(double micros, double bandwidth, float g[3]);
/* The same, without moving the replay on or starting a stride. */
void replay_peek(double micros, double bandwidth, float g[3]);
uint64_t replay_left(void); /* samples, in lockstep */

/* sensor.c: whichever is attached. */
bool sensor_attach(const char *name, double number); /* its address, or the generic source's scale; 0 for the usual */
void sensor_set_drift(double ratio);
/* Stops the board before a read of samples, after so many more. */
void sensor_stall_in_read(uint64_t micros, int reads);
void sensor_power_cycle(void);
uint32_t sensor_settings(void);   /* a digest of its registers */
bool sensor_answers(int address); /* on I2C */
bool sensor_on_spi(void);
/* One transfer from its register's address on. */
void sensor_transfer(int command, const uint8_t *out, int out_size, uint8_t *in, int in_size);
uint64_t sensor_slack(void); /* microseconds for which it can go unread with no loss */

/* bus.c */
#define SPI_BYTE_MICROS 2      /* at 4 MHz */
void bus_interrupt_read(void); /* leaves the sensor in mid-byte, holding SDA */

/* flash.c */
bool flash_build_in(const char *path); /* NULL for a build with no model */
void flash_cut_power(int operations);  /* in the middle of the one after this many; negative for never */
bool flash_load(const char *path);     /* replaces the flash's contents, from its start */
bool flash_dump(const char *path);
void flash_flip(int offset);
void flash_decay(void); /* flips a bit in each model image, wherever the firmware keeps it */
extern unsigned flash_operations;

/* serial.c */
void serial_receive(const uint8_t *bytes, size_t size);
size_t serial_room(void);
void serial_reset(void);

/* radio.c */
void radio_reset(void); /* drops the connection, as a power cut does */

/* live.c: a pty, and time that keeps pace with the wall clock. */
bool live_start(int pty, double speed);
bool live_write(const char *line, int size); /* false if there is no pty */
bool live_pace(void);                        /* true if a control line is waiting */
bool live_serving(void);

#endif
