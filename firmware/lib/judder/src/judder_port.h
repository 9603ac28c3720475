/* What the core needs from a board. Each callback gets `context` first; one that returns int gives 0 on success and a
 * negative number on failure. Leave at zero whatever the board lacks: only `micros` is required. */
#ifndef JUDDER_PORT_H
#define JUDDER_PORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "judder_learner.h"

#define JUDDER_TRANSFER_MAX 120     /* bytes in one I2C read */
#define JUDDER_SPI_TRANSFER_MAX 448 /* and in one over SPI */
#define JUDDER_LINE_MAX 384         /* bytes in a line from the board, with its ending */
#define JUDDER_REASON_MAX 160       /* bytes, with the terminator */
#define JUDDER_SECTOR 4096          /* bytes that one erase clears */

/* The storage holds two models, the network's settings, the drift, and the checkpoints of learning, in that order. A
 * push is received over the checkpoints. A board with only the first JUDDER_STORAGE_SIZE bytes forgets its drift, and
 * any learning under way, at a reset, and loses the model that `undo` restores as soon as a push begins. */
#define JUDDER_STORAGE_SIZE (2 * JUDDER_SECTOR * ((JUDDER_IMAGE_MAX + 31) / JUDDER_SECTOR + 1)) /* a record is 32 */
#define JUDDER_DRIFT_OFFSET (JUDDER_STORAGE_SIZE + JUDDER_NETWORK_SLOTS * JUDDER_SECTOR)
#define JUDDER_CHECKPOINT_OFFSET (JUDDER_DRIFT_OFFSET + JUDDER_DRIFT_SLOTS * JUDDER_SECTOR)
#define JUDDER_FULL_STORAGE_SIZE (JUDDER_CHECKPOINT_OFFSET + JUDDER_STAGING_SECTORS * JUDDER_SECTOR)

/* A build defines this if its storage is a copy in RAM, whose port saves each slot in one step and spreads the wear
 * itself. Spare slots would then only waste RAM. Such a build has no room for judder_mqtt.h's settings. */
#ifdef JUDDER_STORAGE_IN_RAM
enum { JUDDER_NETWORK_SLOTS = 0, JUDDER_DRIFT_SLOTS = 1, JUDDER_CHECKPOINT_SLOTS = 1, JUDDER_STAGING_SECTORS = 3 };
#else
enum { JUDDER_NETWORK_SLOTS = 2, JUDDER_DRIFT_SLOTS = 4, JUDDER_CHECKPOINT_SLOTS = 2, JUDDER_STAGING_SECTORS = 8 };
#endif

/* A sensor that the core has no driver for. */
typedef struct {
  const char *name;  /* one word, for status lines */
  float rate;        /* Hz */
  float g_per_count; /* full scale is 32767 counts; a replay may change it between windows, from on_window */
  bool replayed;     /* from a recording, so never taken for frozen, too narrow or too coarse */
  /* Copies up to `room` new samples, oldest first, as x y z. Returns how many, which may be 0; JUDDER_OVERFLOWED if
   * some were lost; or another negative number if the sensor failed. judder_sample calls it every few milliseconds. */
  int (*read)(void *context, int16_t (*samples)[3], int room);
} judder_source;

#define JUDDER_OVERFLOWED (-100)

/* Why the chip last started. The last three are failures. */
typedef enum {
  JUDDER_RESET_UNKNOWN,
  JUDDER_RESET_POWER_ON,
  JUDDER_RESET_RESTART, /* on purpose: by a button, a program or the USB port */
  JUDDER_RESET_BROWNOUT,
  JUDDER_RESET_PANIC,
  JUDDER_RESET_WATCHDOG,
} judder_reset;

/* How the sensor is set. */
typedef struct {
  float rate; /* Hz */
  float g_per_count;
  float range;         /* g, at full scale */
  uint8_t range_index; /* in the driver's tables */
} judder_setting;

/* The board's condition. The words are those of a status line in docs/protocol.md. */
typedef struct {
  const char *state, *sensor, *health;
  char reason[JUDDER_REASON_MAX]; /* or empty */
  float rate;                     /* Hz, as measured */
  uint32_t lost, clipped;
  uint32_t model; /* its id, or 0 */
  bool alert;
  const char *reset;
  bool scored;               /* the board is scoring windows, and has no `reason` */
  judder_verdict verdict;    /* of the newest such window */
  bool silenced;             /* the buzzer, during this alert */
  uint8_t progress;          /* percent, in the states "learning" and "accepting" */
  const judder_about *about; /* the model's name, date and origin, or NULL */
} judder_status;

/* Why an action was refused, or ended badly. judder_refusal_reason puts it into words. */
typedef enum {
  JUDDER_DONE,
  /* The same call with `confirmed` overrides these. */
  JUDDER_CONFIRM_IN_ALERT,
  JUDDER_CONFIRM_SEVERE,
  JUDDER_CONFIRM_NO_ALERT,
  JUDDER_CONFIRM_NEW_LENGTH,
  JUDDER_CONFIRM_NEVER_RAN,
  /* Nothing overrides the rest. */
  JUDDER_NO_LEARNER,
  JUDDER_NO_STORAGE,
  JUDDER_FLASH_FAILED,
  JUDDER_SENSOR_FAULT,
  JUDDER_OUT_OF_RANGE,
  JUDDER_BUSY_LEARNING,
  JUDDER_BUSY_RECORDING,
  JUDDER_NOT_WATCHING,
  JUDDER_VELOCITY_LIMIT,
  JUDDER_NOTHING_TO_UNDO,
  JUDDER_NOTHING_TO_SILENCE,
  JUDDER_WORSENED,
  JUDDER_TOO_LARGE,
  JUDDER_UNUSABLE,
  JUDDER_GIVEN_UP,
} judder_refusal;

/* The spectrum when an alert began, beside the healthy one. */
typedef struct {
  uint64_t time_ms; /* this and the next as in the alert's first judder_window */
  uint32_t index;
  uint32_t model; /* its id; 0 while learning */
  char cause[JUDDER_CAUSE_MAX];
  char axes[JUDDER_AXES_MAX + 1]; /* such as "xyz" */
  uint8_t level;                  /* a judder_severity */
  uint8_t bands;                  /* for each axis; 0 for a model of the MAD alone */
  float bin_hertz;
  uint16_t edges[JUDDER_BANDS_MAX + 1]; /* band b begins at (edges[b] - 0.5) * bin_hertz, and ends at the next */
  /* Tenths of a dB of 1 g^2. Each axis in turn has its MAD and then its bands. */
  int16_t now[JUDDER_FEATURES_MAX], healthy[JUDDER_FEATURES_MAX];
} judder_alert_evidence;

/* One scored window. A listener may keep a copy, in which only `model` and `samples` go out of date. */
typedef struct {
  uint64_t time_ms; /* from the reset to its first sample */
  uint32_t index;   /* windows since the reset */
  judder_verdict verdict;
  char cause[JUDDER_CAUSE_MAX];
  float g_per_count;
  const judder_model *model;
  const int16_t *samples; /* as for judder_detector_score */
} judder_window;

struct judder_command; /* judder_command.h */

/* An output, such as MQTT or a display, for judder_subscribe. Leave at zero whatever it does not need. The callbacks
 * run in the main loop and must not wait. The pointers that they are given last only for the call. */
typedef struct judder_listener {
  void *context;
  void (*on_window)(void *context, const judder_window *window);
  /* `count` samples as x y z, with or without a model, but not during a recording or a fault. `index` is the first
   * one's, and jumps at every gap and every change of the sensor's setting. */
  void (*on_samples)(void *context, uint32_t index, const int16_t *samples, uint32_t count);
  void (*on_status)(void *context, const judder_status *status); /* on each change, and every 5 s */
  /* Offered each command that neither the core nor an earlier listener knows. Returns true if it has replied. */
  bool (*on_command)(void *context, const struct judder_command *command);
  const char *commands; /* for `help`, such as "beep, dim level=N" */
  void (*on_evidence)(void *context, const judder_alert_evidence *evidence); /* after an alert's first window */
  /* When "learn" or "accept" ends, with JUDDER_DONE if the new model is in force; and when the button's is refused. */
  void (*on_outcome)(void *context, const char *action, judder_refusal outcome);
  struct judder_listener *next; /* the board's own */
} judder_listener;

typedef struct {
  void *context;
  uint64_t board_id; /* unique; the low 48 bits are shown, so a MAC address suits */

  /* Microseconds from any origin; may wrap. Called by both judder_sample and judder_poll. */
  uint32_t (*micros)(void *context);

  /* I2C at 400 kHz, called only by judder_sample. Writes `out`; then, if `in_size` is not 0, reads `in` after a
   * repeated start. Gives up within some tens of milliseconds. */
  int (*bus_transfer)(void *context, uint8_t address, const uint8_t *out, size_t out_size, uint8_t *in, size_t in_size);
  /* Takes both pins from the I2C controller as open-drain outputs, sets them (true releases), waits 5 us and returns
   * the level of SDA. The core clocks a stuck bus free with it. */
  bool (*bus_pins)(void *context, bool scl, bool sda);
  /* Gives the pins to the I2C controller and starts it. Called before the first transfer and after bus_pins. */
  void (*bus_open)(void *context);
  const judder_source *source; /* if set, used instead of the bus */

  /* The rest is called only by judder_start and judder_poll. */

  /* The next byte received, or -1. The receive buffer should hold 256 bytes. */
  int (*serial_read)(void *context);
  /* Queues all of a line, or fails and queues none of it. The send buffer should hold 1024 bytes or more. */
  int (*serial_write)(void *context, const char *line, size_t size);

  void (*indicate)(void *context, bool buzzer, bool led); /* called at the start and on each change */

  /* JUDDER_STORAGE_SIZE bytes of NOR flash, mapped into memory and aligned to 16. The mapping shows each change. */
  const uint8_t *storage;
  int (*storage_erase)(void *context, uint32_t offset); /* sets the sector there to 0xFF */
  int (*storage_write)(void *context, uint32_t offset, const void *data, size_t size);

  const void *built_in; /* a compiled-in model image, aligned to 16 */
  size_t built_in_size;
  uint32_t build_id; /* differs between builds: a built-in model outranks one pushed under another build */

  judder_network network; /* runs an autoencoder; without it the core's own loop does */
  float record_rate;      /* Hz for a `record` with no rate and no model; 0 for the sensor's usual one */

  /* The first listener's callbacks, as in judder_listener. judder_start subscribes them. */
  void (*on_window)(void *context, const judder_window *window);
  void (*on_samples)(void *context, uint32_t index, const int16_t *samples, uint32_t count);
  void (*on_status)(void *context, const judder_status *status);
  bool (*on_command)(void *context, const struct judder_command *command);

  judder_reset reset;

  uint32_t storage_size;   /* JUDDER_FULL_STORAGE_SIZE if `storage` is that large */
  judder_learner *learner; /* memory for learn and accept, which also need `storage`, and for longer snapshots */
  uint32_t learn_seconds;  /* for a learn that gives none, such as the button's; 0 for 300 */

  /* SPI in mode 3 at 4 MHz, called only by judder_sample and only if I2C has no sensor. Selects the chip and sends
   * `command`. Then it writes `size` bytes from `out` or reads them into `in`, whichever is not NULL. */
  int (*spi_transfer)(void *context, uint8_t command, const uint8_t *out, uint8_t *in, size_t size);
  /* Only where a button shares SCL's pin: whether it is pressed. judder_sample asks when a transfer has failed, and
   * then counts the press as a gap in the samples instead of a fault. */
  bool (*bus_held)(void *context);
  bool fast_serial; /* the serial line has no limit of 115200 baud, so it gets every window's line however many */
} judder_port;

#endif
