/* Gathering blocks of steady windows into operating modes, each with a mean and a spread for every feature. */
#include <float.h>

#include "learn/parts.h"

/* A stored spread is a float with 5 bits of exponent and 11 of mantissa, from 2^-15 up. */
#define SPREAD_SHIFT 12
#define SPREAD_BIAS ((127 - 15) << 11)

JUDDER_INLINE float variance_as_stored(const judder_learned_mode *mode, int feature) {
  return judder_squared(judder_float_of((uint32_t)(mode->spread[feature] + SPREAD_BIAS) << SPREAD_SHIFT));
}

void judder_set_variance(judder_learned_mode *mode, int feature, float variance) {
  const int32_t bits = (int32_t)((judder_bits_of(judder_square_root(variance)) >> (SPREAD_SHIFT - 1)) + 1) >> 1;
  mode->spread[feature] = (uint16_t)judder_clamp(bits - SPREAD_BIAS, 0, UINT16_MAX);
}

/* What every feature may vary by. A MAD is no logarithm, so its share is of its size, and it moves in whole counts. */
static float least_variance(const judder_model *model, const judder_learned_mode *mode, int feature) {
  if (model->bands) return judder_squared(JUDDER_LEAST_SPREAD * JUDDER_LOG2_E);
  const float count = model->resolution * JUDDER_MAD_TO_SIGMA * model->steps_per_g[feature] / JUDDER_FEATURE_UNIT;
  return judder_larger(judder_squared(JUDDER_LEAST_SPREAD / 2 * mode->mean[feature]) + judder_squared(count), 0x1p-6f);
}

float judder_measured_variance(const judder_learner *learner, const judder_learned_mode *mode, int feature) {
  return (mode->windows * variance_as_stored(mode, feature) +
          JUDDER_PRIOR_WINDOWS * learner->learned.variance[feature]) /
         (mode->windows - 1 + JUDDER_PRIOR_WINDOWS);
}

float judder_mode_variance(const judder_learner *learner, const judder_learned_mode *mode, int feature) {
  if (mode->finished) return variance_as_stored(mode, feature);
  return judder_measured_variance(learner, mode, feature) + least_variance(&learner->model, mode, feature) +
         judder_squared(judder_edge_spread(learner, mode, feature));
}

/* The mean squared spreads between two modes. It stops adding once that is beyond `cutoff`. */
static float distance(const judder_learned_mode *a, const judder_learned_mode *b, const float *weights, int features,
                      float cutoff) {
  float sum = 0;
  for (int i = 0; i < features && !judder_above(sum, cutoff); i++) {
    sum += judder_squared(a->mean[i] - b->mean[i]) * weights[i];
  }
  return sum;
}

/* A finished mode has lost its count of windows, so it and another weigh the same. */
static void merge(const judder_learner *learner, judder_learned_mode *into, const judder_learned_mode *other) {
  const bool finished = into->finished || other->finished;
  const float share = finished ? 0.5f : other->windows / (into->windows + other->windows);
  float means[JUDDER_FEATURES_MAX]; /* a variance rests on the neighbours' means too, so those change last */
  for (int i = 0; i < learner->model.features; i++) {
    const float own = finished ? judder_mode_variance(learner, into, i) : variance_as_stored(into, i);
    const float added = finished ? judder_mode_variance(learner, other, i) : variance_as_stored(other, i);
    const float gap = other->mean[i] - into->mean[i];
    judder_set_variance(into, i, own + share * (added - own + (1 - share) * gap * gap));
    means[i] = into->mean[i] + share * gap;
  }
  for (int i = 0; i < learner->model.features; i++) into->mean[i] = means[i];
  into->windows = into->windows + other->windows;
  into->loudness = judder_max(into->loudness, other->loudness);
  into->finished = finished;
  into->changed = true;
}

/* Merges the closest two modes if they are closer than `limit`, and returns the place that is then free; or NULL. */
static judder_learned_mode *make_room(judder_learner *learner, const float *weights, float limit) {
  judder_learning *learned = &learner->learned;
  judder_learned_mode *kept = NULL, *freed = NULL, *end = learned->mode + learned->modes;
  if (limit <= learned->closest) return NULL;
  learned->closest = FLT_MAX;
  for (judder_learned_mode *a = learned->mode; a != end; a++) {
    for (judder_learned_mode *b = a + 1; b != end; b++) {
      const float apart = distance(a, b, weights, learner->model.features, learned->closest);
      if (a->provisional == b->provisional && apart < learned->closest) {
        learned->closest = apart;
        kept = a;
        freed = b;
      }
    }
  }
  if (!kept || limit <= learned->closest) return NULL;
  merge(learner, kept, freed);
  return freed;
}

judder_learned_mode *judder_add_block(judder_learner *learner, judder_learned_mode *block) {
  judder_learning *learned = &learner->learned;
  const int features = learner->model.features;
  float weights[JUDDER_FEATURES_MAX], least = FLT_MAX;
  for (int i = 0; i < features; i++) {
    weights[i] = 1 / ((learned->variance[i] + least_variance(&learner->model, block, i)) * (float)features);
  }
  /* The modes of a base are left as they are, unless there is no room. */
  judder_learned_mode *nearest = NULL;
  for (judder_learned_mode *mode = learned->mode + learned->modes; mode-- != learned->mode;) {
    if (!mode->changed || mode->provisional != block->provisional) continue;
    const float apart = distance(block, mode, weights, features, least);
    if (apart < least) {
      least = apart;
      nearest = mode;
    }
  }
  judder_learned_mode *place = NULL;
  if (!nearest || (least > JUDDER_NEW_MODE && !learner->base)) {
    place = learned->modes < JUDDER_MODES_MAX ? learned->mode + learned->modes++ : make_room(learner, weights, least);
  }
  if (place) {
    *place = *block;
    learned->closest = judder_smaller(learned->closest, least);
    return place;
  }
  if (!nearest) return NULL;
  /* One block among thousands would be lost in the rounding, so now and then one stands for all since the last. */
  nearest->loudness = judder_max(nearest->loudness, block->loudness);
  nearest->waiting += block->windows;
  if (nearest->waiting >= JUDDER_LEAST_SHARE * nearest->windows) {
    block->windows = nearest->waiting;
    nearest->waiting = 0;
    merge(learner, nearest, block);
  }
  return nearest;
}
