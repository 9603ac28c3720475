/* All of the core's RAM. The fields are private; they are here so that a board can be a static variable. */
#ifndef JUDDER_STATE_H
#define JUDDER_STATE_H

#include "judder_command.h"
#include "judder_line.h"
#include "judder_store.h"
#include "sensors/sampler.h"

#define JUDDER_SAMPLES_A_LINE 32

/* A snapshot's samples: one view of the zoom at the highest rates. snapshots.c says where they are kept. */
#define JUDDER_SNAPSHOT 8192
#define JUDDER_SNAPSHOT_IN_LEARNER (sizeof(judder_learner) / sizeof(int16_t[3]))
#define JUDDER_SNAPSHOT_IN_MONITOR (JUDDER_SNAPSHOT - JUDDER_RING - JUDDER_SNAPSHOT_IN_LEARNER)

typedef enum {
  JUDDER_STARTING,
  JUDDER_MONITORING,
  JUDDER_RECORDING,
  JUDDER_NO_MODEL,
  JUDDER_UNSUITED,
  JUDDER_FAULT,
  JUDDER_LEARNING,
  JUDDER_ACCEPTING,
} judder_state;

typedef struct {
  float g_per_count;        /* that the detector is set for */
  bool started;             /* the detector has been started on the present model */
  bool timed;               /* `start_ms` is known */
  uint16_t held_ms;         /* for which an alert from before snapshots may still be kept */
  uint64_t scored_until_ms; /* the uptime at the end of the last window that was scored */
  uint64_t start_ms;        /* uptime at the window's first sample */
  uint32_t start_micros;    /* to add to that; kept apart, since dividing 64 bits is slow on the chip */
  uint32_t windows;         /* scored since the reset */
  uint64_t line_due_ms;     /* the `start_ms` from which the serial line has room for another window */
  uint32_t skipped_lines;   /* since the last that was sent */
  uint16_t filled;          /* samples in the window so far */
  union {
    struct {
      judder_detector detector;
      int16_t samples[JUDDER_AXES_MAX * JUDDER_WINDOW_MAX];
    };
    struct { /* while recording snapshots, which leave the detector's verdict and drift alone */
      char kept[offsetof(judder_detector, evidence)];
      int16_t snapshot[JUDDER_SNAPSHOT_IN_MONITOR][3];
    };
  };
} judder_monitor;

#define JUDDER_PAST_ALERTS 8

typedef struct {
  uint64_t first_ms, last_ms; /* the times of its first and last windows */
  judder_verdict worst;       /* the first at its highest level */
  char cause[JUDDER_CAUSE_MAX];
} judder_past_alert;

/* The snapshot under way, in samples. */
typedef struct {
  uint32_t stored, sent;
  uint32_t sent_from_ring; /* of the one before, and still to be taken out of it */
  uint64_t line_due;       /* in `uptime` */
} judder_snapshot;

typedef struct {
  enum { JUDDER_NOT_RECORDING, JUDDER_RANGING, JUDDER_STREAMING, JUDDER_TAKING_SNAPSHOTS } phase;
  float seconds;
  uint32_t timeout;      /* seconds with no line from the laptop that end it; 0 for no limit */
  int32_t peak;          /* counts, while ranging */
  uint32_t index, total; /* of the next sample, and of the end */
  uint32_t lost_before, clipped_before;
  judder_snapshot snapshot;
  uint8_t held, line_samples;
  int16_t samples[JUDDER_SAMPLES_A_LINE][3]; /* sent as they lie, since the core runs only on little-endian chips */
} judder_recorder;

/* A learn or an accept, as it is saved in a checkpoint. */
typedef struct {
  uint32_t seconds;         /* that were asked for */
  uint32_t end_seconds;     /* which is later if the machine started late or outgrew the range */
  uint32_t elapsed_seconds; /* of samples */
  uint32_t may_be_stopped;  /* 1 if a machine that never ran has been confirmed */
  judder_learning_setup setup;
  judder_about about; /* for the new model */
} judder_learning_job;

typedef enum { JUDDER_NO_TASK, JUDDER_CHOOSING_RANGE, JUDDER_LEARNING_MODES, JUDDER_ADDING_STATE } judder_task_phase;

/* The learn or accept that is under way. */
typedef struct {
  judder_task_phase phase;
  judder_learning_job job;
  uint32_t spare_ms;                 /* to add to the job's `elapsed_seconds` */
  uint32_t peak, samples;            /* while choosing the range; the peak is in counts */
  uint32_t clipped, clipped_windows; /* the count of such samples at the last window; windows in a row that had some */
  uint32_t checked_windows;          /* the learner's steady ones, when `saw_running` was last worked out */
  bool saw_running;
  uint8_t confirmed_level; /* the highest that may be accepted */
  judder_store checkpoints;
  uint32_t checkpoint_due; /* in the job's `elapsed_seconds` */
} judder_task;

typedef struct judder_board {
  const judder_port *port;
  judder_channel channel;
  judder_sampler sampler; /* the loop touches nothing in here */

  uint64_t uptime, status_due; /* microseconds since the reset */
  uint32_t clock;              /* the port's, when `uptime` was last moved on */
  uint32_t last_check;         /* the port's clock, when the state was last checked */
  judder_state state;
  uint8_t indicated;   /* the buzzer and LED, as last given to the port */
  bool unsuited;       /* the model, to this sensor */
  bool drift_intact;   /* its store has a record, and the drift after it is sound */
  bool samples_wanted; /* by any listener */

  judder_sensor_status sensor; /* from the last marker */
  judder_sensor_request request;
  judder_setting setting;      /* with the nominal rate */
  uint32_t clock_ratio;        /* as in judder_channel */
  uint32_t lost;               /* samples */
  uint32_t position;           /* of the next sample, for on_samples */
  float idle_rate, idle_range; /* see judder_set_idle */

  judder_store store;   /* of the model in force and the one before it */
  judder_store staging; /* of a push, until it has been checked */
  uint32_t push_size;   /* bytes; 0 if no push is under way */
  judder_model model;
  enum { JUDDER_ORIGIN_NONE, JUDDER_ORIGIN_STORED, JUDDER_ORIGIN_BUILT_IN } origin;
  int model_error; /* why an image that is there could not be opened */

  judder_monitor monitor;
  judder_recorder recorder;
  judder_task task;

  struct {
    judder_store store;
    uint64_t check_due;                        /* in `uptime` */
    uint32_t mode_checksums[JUDDER_MODES_MAX]; /* of the modes that the detector's drift belongs to */
  } drift;
  uint64_t button_changed_at;  /* in `uptime` */
  uint64_t refused_until;      /* the `uptime` up to which the LED shows a refusal */
  uint64_t undo_ignored_until; /* likewise in `uptime` */
  uint32_t reset_time;         /* Unix seconds; 0 if unknown */
  uint8_t silenced;            /* the highest level at which the buzzer is quiet */
  bool button_pressed, after_short_press;
  uint8_t evidence_lines; /* of `evidence`, that are still to be sent */
  judder_alert_evidence evidence;
  struct {
    judder_past_alert alerts[JUDDER_PAST_ALERTS]; /* a ring */
    uint32_t count;                               /* since the reset */
  } past;

  judder_listener listeners; /* the port's callbacks, and the start of the list */

  const char *name; /* or NULL */
  judder_line line; /* in `output` */
  char output[JUDDER_LINE_MAX];
  uint64_t heard_at; /* `uptime` when a line last came, even an empty one */
  size_t typed;      /* one past JUDDER_COMMAND_MAX marks a line that is too long */
  char input[JUDDER_COMMAND_MAX + 1];
  char id[13];
} judder_board;

#endif
