/* Learns a model from a stream of windows, in fixed memory, for minutes or for weeks. It can also add a machine's
 * present state to a model that exists. Either way the result is an ordinary model image.
 *
 *   judder_learner_start(&learner, &setup);
 *   judder_detector_start(&detector, &learner.model, g_per_count);
 *   for each window: judder_learner_add(&learner, &detector, samples);
 *   judder_learner_write(&learner, NULL, 0, sink, context);
 */
#ifndef JUDDER_LEARNER_H
#define JUDDER_LEARNER_H

#include "judder_detector.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  float rate;         /* Hz, from 1 to 1,000,000 */
  float resolution;   /* g in one count of the sensor, from 1e-9 to 1000 */
  uint16_t window;    /* samples, from 16 to JUDDER_WINDOW_MAX; judder_learner_window suggests one */
  uint16_t axis_bits; /* 1 for x, 2 for y and 4 for z, added up */
} judder_learning_setup;

/* One operating mode. Its features are in units of 2^20 of the model's, so that for a band 1 is a doubling. */
typedef struct {
  float windows;         /* that it was learned from */
  float waiting;         /* windows that have joined it since its numbers last moved */
  judder_level loudness; /* the highest mean of a block of them */
  bool provisional;      /* it may be a fault, and is left out unless it recurs */
  bool finished;         /* `spread` is the model's, with its allowances; otherwise it is only what was measured */
  bool changed;          /* it is new, or has been merged */
  float mean[JUDDER_FEATURES_MAX];
  uint16_t spread[JUDDER_FEATURES_MAX]; /* a float of 16 bits */
} judder_learned_mode;

/* The most that the steady windows reached. */
typedef struct {
  float peak;                            /* g */
  float orientation[2][JUDDER_AXES_MAX]; /* g: each axis's lowest and highest median */
  judder_level loudest;                  /* of two windows in a row, steady or not */
  int16_t lines[JUDDER_LINES_MAX];       /* each one's highest average, above the mask of the learner's `model` */
} judder_extremes;

/* All that has been learned so far. It holds no pointer, so it can be saved and given to judder_learner_resume. */
typedef struct {
  judder_learning_setup setup;
  uint32_t windows, steady_windows; /* that were added; and of those, learned from */
  uint8_t modes;
  bool has_baseline;
  bool limits_velocity;        /* as in judder_limits */
  float closest;               /* the distance between the closest two modes, when last they were compared */
  judder_level loudness_noise; /* the usual step from one window to the next */
  judder_level mask_lift;      /* added to the flat mask of the learner's `model` */
  float most_bursts;
  judder_level baseline; /* the loudest mode's loudness, once a running one is well known */
  judder_level dropped;  /* the loudness of the last gross change that was left out */
  judder_level velocity_warning, velocity_danger;
  float variance[JUDDER_FEATURES_MAX]; /* within a block, as a mean over all blocks */
  judder_extremes sure, with_provisional;
  uint32_t zoom_views;                       /* that `zoom_lines` is from */
  int16_t zoom_lines[JUDDER_ZOOM_LINES_MAX]; /* each one's highest average, as in judder_extremes */
  judder_learned_mode mode[JUDDER_MODES_MAX];
} judder_learning;

/* It points into itself, so do not copy one that has been started. */
typedef struct {
  judder_model model; /* start the detector on this */
  judder_learning learned;

  /* The rest is private. */
  const judder_model *base; /* that is being added to, or NULL */
  struct {                  /* the steady windows that are not yet in a mode */
    uint32_t windows, milliseconds;
    judder_level first_loudness;
    int32_t loudness_sum;
    float first[JUDDER_FEATURES_MAX], sum[JUDDER_FEATURES_MAX], squares[JUDDER_FEATURES_MAX]; /* less `first` */
  } block;
  uint32_t waited_ms;   /* with a base: since twice the windows that it needs had been added */
  uint32_t run_windows; /* in the average of the lines: since the loudness last jumped */
  uint32_t suspect_ms;  /* for which the machine has been grossly loud, or the sensor turned */
  judder_level last_loudness;
  float bursts;
  struct { /* what `model` points to, where there is no base */
    judder_limits limits;
    float floors[JUDDER_BANDS_MAX + 1];
    union {
      int32_t sine[JUDDER_FFT_MAX / 2]; /* the FFT needs only half of a turn */
      judder_rise rise;                 /* with a base, since the detector's own is in use */
    };
    int16_t taper[JUDDER_FFT_MAX];
    uint8_t place[JUDDER_FFT_MAX / 2];
    int16_t mask[JUDDER_LINES_MAX];
  } tables;
} judder_learner;

/* The window that the laptop would choose for so many seconds at that rate. */
uint16_t judder_learner_window(float rate, float seconds);

/* Starts with nothing learned. Returns false, and does nothing, if `setup` is out of range. */
bool judder_learner_start(judder_learner *learner, const judder_learning_setup *setup);
/* Goes on from a saved copy of `learned`, from this version of the core. Returns false if it is out of range. */
bool judder_learner_resume(judder_learner *learner, const judder_learning *learned);
/* Starts to add the machine's present state to `base`, which must outlive the learner. The detector stays on
 * `base` and goes on watching, but its features' scale is set for the learner's `model`. The first
 * judder_learner_write must wait until `learned.steady_windows` is at least JUDDER_ACCEPT_WINDOWS. */
void judder_learner_start_from(judder_learner *learner, const judder_model *base);
#define JUDDER_ACCEPT_WINDOWS 20
/* Gives the new model the limits on velocity of an old one, since those are the user's and cannot be learned. */
void judder_learner_keep_velocity_limits(judder_learner *learner, const judder_model *old);
/* Goes on with larger counts, once the sensor's range has been widened. Start the detector again afterwards. */
void judder_learner_coarsen(judder_learner *learner, float resolution);

/* Takes the place of judder_detector_score. Without a base the verdict has no score. Once the machine has been seen
 * running for a minute, a gross rise or a turned sensor is an alert, and judder_detector_cause then names it. */
judder_verdict judder_learner_add(judder_learner *learner, judder_detector *detector, const int16_t *samples);

/* Whether any mode is more than a sensor's noise. If none is, the machine has probably never run. */
bool judder_learner_saw_running(const judder_learner *learner);

/* A feature, in the model's units, of the mode against which a gross rise is measured. */
float judder_learner_baseline_feature(const judder_learner *learner, int feature);

/* The size that judder_learner_write would give, if its sink did not fail. */
uint32_t judder_learner_size(const judder_learner *learner, uint32_t extra_size);

/* Takes the next bytes of an image, and returns false if it cannot. */
typedef bool (*judder_sink)(void *context, const void *data, uint32_t size);

/* Writes the model image in pieces of whole 4-byte words, with `extra` as further sections, and returns its size. It
 * returns 0 if no steady state has been learned yet, if the image would be too large, or if the sink failed. */
uint32_t judder_learner_write(const judder_learner *learner, const void *extra, uint32_t extra_size, judder_sink sink,
                              void *context);

#ifdef __cplusplus
}
#endif
#endif
