/* Step 2: from features to the nearest mode, the deviations from it, and a score. */
#include <float.h>

#include "detect/steps.h"

#define EARLY_EXIT_EVERY 15 /* features between checks of whether a mode is already too far */

JUDDER_INLINE judder_value deviation(int32_t feature, const judder_norm *norm) {
  return judder_product(feature - norm->mean, norm->per_spread);
}

/* The squared distance from the drifted mode, in spreads. It stops adding once that is beyond `cutoff`. */
JUDDER_NOINLINE float distance_to_mode(const judder_scorer *scorer, const int32_t *feature, int mode, float cutoff) {
  const judder_model *model = scorer->model;
  const int16_t *drift = scorer->drift.spreads[mode];
  const judder_norm *norm = model->norms + mode * model->features;
  judder_energy sum = 0;
  for (unsigned left = model->features;;) {
    unsigned run = left < EARLY_EXIT_EVERY ? left : EARLY_EXIT_EVERY;
    left -= run;
    do sum += judder_square(deviation(*feature++, norm++) - judder_value_of(*drift++ * 32));
    while (--run);
    float distance = judder_energy_scaled(sum, -32) + model->penalties[mode];
    if (!left || judder_above(distance, cutoff)) return distance;
  }
}

static float score_in_mode(judder_scorer *scorer, const int32_t *feature, int mode) {
  const int count = scorer->model->features;
  const judder_norm *norm = scorer->model->norms + mode * count, *end = norm + count;
  int32_t *to = scorer->deviations;
  do {
    *to++ = judder_to_int(deviation(*feature++, norm));
  } while (++norm != end);
  judder_baseline_apply(scorer, mode);
  return judder_raw_score(scorer, scorer->deviations);
}

/* Modes that nearly tie share the score. The nearest is scored last, which leaves its deviations in the scorer. */
JUDDER_NOINLINE float score_among_modes(judder_scorer *scorer, const int32_t *features) {
  const judder_model *model = scorer->model;
  float distances[JUDDER_MODES_MAX];
  float margin = 0, cutoff = FLT_MAX;
  int nearest = scorer->mode, mode = nearest; /* the last window's, which lets most others be dropped early */
  do {
    distances[mode] = distance_to_mode(scorer, features, mode, cutoff);
    if (mode == nearest || judder_above(distances[nearest], distances[mode])) {
      nearest = mode;
      margin = distances[mode] * JUDDER_NEAR_TIE, cutoff = distances[mode] + margin;
    }
    if (++mode == model->modes) mode = 0;
  } while (mode != scorer->mode);
  scorer->mode = (uint8_t)nearest;
  float sum = 0, weights = 0;
  for (mode = 0; mode < model->modes; mode++) {
    if (mode == nearest || !judder_above(cutoff, distances[mode])) continue;
    float weight = (cutoff - distances[mode]) / margin;
    sum += weight * score_in_mode(scorer, features, mode);
    weights += weight;
  }
  float score = score_in_mode(scorer, features, nearest);
  return judder_above(weights, 0) ? (sum + score) / (weights + 1) : score;
}

float judder_score_features(judder_scorer *scorer, const int32_t *features) {
  const judder_model *model = scorer->model;
  float raw = model->modes == 1 ? score_in_mode(scorer, features, 0) : score_among_modes(scorer, features);
  float score = raw * model->per_threshold;
  /* A NaN or a negative score gives the maximum too: a broken network must not pass for a healthy machine. */
  return judder_above(score, JUDDER_SCORE_MAX) ? JUDDER_SCORE_MAX : score;
}
