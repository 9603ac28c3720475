/* What the learner's files share. */
#ifndef JUDDER_LEARN_PARTS_H
#define JUDDER_LEARN_PARTS_H

#include "detect/steps.h"
#include "judder_learner.h"
#include "learn/constants.h"

#define JUDDER_FEATURE_UNIT 0x1p20f     /* of the model's units, in one of the learner's */
#define JUDDER_NO_LEVEL (INT32_MIN / 2) /* below any loudness, with room to subtract one */
#define JUDDER_LOG2_E 1.442695f         /* doublings in one ln */

JUDDER_INLINE float judder_squared(float value) { return value * value; }
JUDDER_INLINE float judder_larger(float a, float b) { return a > b ? a : b; }
JUDDER_INLINE float judder_smaller(float a, float b) { return a < b ? a : b; }

/* To the nearest integer that fits, and a tie to the even one, as NumPy does. From 2^23 on a float has no fraction. */
static inline int32_t judder_round(float value) {
  const float size = judder_smaller(judder_larger(value, -value), 0x1.fffffep30f);
  const int32_t rounded = (int32_t)(size < 0x1p23f ? (float)(size + 0x1p23f) - 0x1p23f : size);
  return value < 0 ? -rounded : rounded;
}

/* The inverse of judder_level_of, good to 0.03 dB. */
static inline float judder_power_of(judder_level level) {
  const int32_t bits = judder_clamp(level + 127 * 1024, 1024, 254 * 1024), x = bits & 1023;
  return judder_float_of((uint32_t)(bits - (x * (1024 - x) * 11 >> 15)) << 13);
}

/* A band's mean, whose 127 is the bias of a float's exponent. */
static inline judder_level judder_band_level(const judder_learned_mode *mode, int feature) {
  return (judder_level)((mode->mean[feature] - 127) * 1024);
}

JUDDER_INLINE float judder_median_of(const judder_features *features, int axis) {
  return (float)features->median2[axis] * features->signed_g_per_count / 2;
}

/* tables.c: fills in learner->model and what it points to, from learner->learned.setup. */
void judder_learner_plan(judder_learner *learner);

/* modes.c */

/* The variance that the model gives a mode's feature: what was measured, and what a healthy machine may add. */
float judder_mode_variance(const judder_learner *learner, const judder_learned_mode *mode, int feature);
/* The part of that which was measured. */
float judder_measured_variance(const judder_learner *learner, const judder_learned_mode *mode, int feature);
void judder_set_variance(judder_learned_mode *mode, int feature, float variance);
/* Joins a block to the nearest mode, or makes it a new one. Returns that mode. */
judder_learned_mode *judder_add_block(judder_learner *learner, judder_learned_mode *block);

/* edges.c: the doublings by which a feature may move when a tone drifts across the edge of its band. */
float judder_edge_spread(const judder_learner *learner, const judder_learned_mode *mode, int feature);

/* gross_changes.c */

/* Gives the verdict on a window, which is `anomalous` if it is far louder than the baseline or the sensor has turned.
 */
void judder_judge_gross_change(judder_learner *learner, judder_detector *detector);
/* Call it when a block has joined a running mode that is well known. It settles any gross change before that, and sets
 * the baseline. Modes may move. */
void judder_back_to_normal(judder_learner *learner);

/* limits.c */

/* What was learned, joined with what the base had. */
judder_limits judder_learned_limits(const judder_learner *learner);

/* Whether the mode is no more than a sensor's noise: faint, and nearly free of tones. */
bool judder_mode_is_noise(const judder_learner *learner, const judder_learned_mode *mode);

#endif
