/* A gross change while the board learns: a great rise over the baseline, or a turned sensor. It is an alert, and its
 * blocks go into provisional modes. It may be a fault that is then mended, or a part of a cycle such as a washer's
 * spin. Only the second recurs, so it is learned once the machine has come back from it twice. */
#include <stdlib.h>

#include "learn/parts.h"

static bool has_turned(const judder_learner *learner, const judder_features *features) {
  const judder_extremes *sure = &learner->learned.sure;
  for (int axis = 0; axis < learner->model.axes; axis++) {
    const float median = judder_median_of(features, axis);
    const float margin =
        JUDDER_TURNED + (float)features->mad4[axis] * features->g_per_count * (JUDDER_MAD_TO_SIGMA / 8);
    if (median < sure->orientation[0][axis] - margin || median > sure->orientation[1][axis] + margin) return true;
  }
  return false;
}

void judder_judge_gross_change(judder_learner *learner, judder_detector *detector) {
  const judder_learning *learned = &learner->learned;
  judder_verdict *verdict = &detector->verdict;
  const judder_level rise = learned->has_baseline ? detector->features.loudness - learned->baseline : 0;
  const bool turned = learned->has_baseline && has_turned(learner, &detector->features);
  const judder_level margin = verdict->alert ? JUDDER_DB(JUDDER_TOO_LOUD) : 0;
  verdict->anomalous = turned || rise + margin > JUDDER_DB(JUDDER_DANGER_RISE);

  const int32_t needed_ms = judder_max(JUDDER_CONFIRM_MS, JUDDER_IN_A_ROW * (int32_t)detector->window_ms);
  const int32_t lasted_ms = judder_min((int32_t)(learner->suspect_ms + detector->window_ms), needed_ms);
  learner->suspect_ms = verdict->anomalous ? (uint32_t)lasted_ms : 0;
  verdict->alert = learner->suspect_ms == (uint32_t)needed_ms;
  verdict->level = !verdict->alert ? JUDDER_OK : turned ? JUDDER_CHANGED : JUDDER_DANGER;
  verdict->rise = learned->has_baseline ? judder_decibels(judder_max(rise, 0)) : -1;
  detector->alarm.reason = turned ? JUDDER_BY_MOVE : JUDDER_BY_SUDDEN_RISE;
  detector->alarm.sudden.size = rise;
}

/* JUDDER_NO_LEVEL if no mode is provisional. */
static judder_level loudest_provisional(const judder_learning *learned) {
  judder_level loudest = JUDDER_NO_LEVEL;
  for (int i = 0; i < learned->modes; i++) {
    if (learned->mode[i].provisional) loudest = judder_max(loudest, learned->mode[i].loudness);
  }
  return loudest;
}

static void drop_provisional(judder_learning *learned) {
  uint8_t kept = 0;
  for (int i = 0; i < learned->modes; i++) {
    if (!learned->mode[i].provisional) learned->mode[kept++] = learned->mode[i];
  }
  learned->modes = kept;
  learned->with_provisional = learned->sure;
}

void judder_back_to_normal(judder_learner *learner) {
  judder_learning *learned = &learner->learned;
  const judder_level loudness = loudest_provisional(learned);
  if (loudness != JUDDER_NO_LEVEL && abs(loudness - learned->dropped) > JUDDER_DB(JUDDER_RECURRENCE)) {
    drop_provisional(learned);
    learned->dropped = loudness;
  }
  learned->sure = learned->with_provisional;
  learned->has_baseline = true;
  learned->baseline = JUDDER_NO_LEVEL;
  for (int i = 0; i < learned->modes; i++) {
    learned->mode[i].provisional = false;
    learned->baseline = judder_max(learned->baseline, learned->mode[i].loudness);
  }
}

float judder_learner_baseline_feature(const judder_learner *learner, int feature) {
  const judder_learned_mode *first = learner->learned.mode, *loudest = first;
  for (const judder_learned_mode *mode = first; mode != first + learner->learned.modes; mode++) {
    if (!mode->provisional && mode->loudness > loudest->loudness) loudest = mode;
  }
  return loudest->mean[feature] * JUDDER_FEATURE_UNIT;
}
