/* What the healthy machine never exceeded, and what tells a stop. Mirrors the laptop's training/limits.py, on bands. */
#include "learn/parts.h"

#define ANY_ORIENTATION 1e6f /* g */

/* Of one bin in a band, on average. */
static judder_level bin_level(const judder_model *model, const judder_learned_mode *mode, int axis, int band) {
  const uint16_t *edge = model->spectrum.edges + band;
  return judder_band_level(mode, axis * (model->bands + 1) + band) - judder_level_of((float)(edge[0] - edge[-1]));
}

/* The loudness that the mode would have if all of each axis were like its band of that rank, from 0 for the weakest. */
static judder_level loudness_if_flat(const judder_model *model, const judder_learned_mode *mode, int rank) {
  float power = 0;
  for (int axis = 0; axis < model->axes; axis++) {
    judder_level levels[JUDDER_BANDS_MAX];
    for (int band = 0; band < model->bands; band++) {
      const judder_level level = bin_level(model, mode, axis, band + 1);
      int at = band;
      for (; at && levels[at - 1] > level; at--) levels[at] = levels[at - 1];
      levels[at] = level;
    }
    power += judder_power_of(levels[rank]) * (float)(model->spectrum.size / 2);
  }
  return judder_level_of(power);
}

static judder_level mean_loudness(const judder_model *model, const judder_learned_mode *mode) {
  float power = 0;
  for (int i = 0; i < model->features; i++) {
    if (i % (model->bands + 1)) power += judder_power_of(judder_band_level(mode, i));
  }
  return judder_level_of(power);
}

bool judder_mode_is_noise(const judder_learner *learner, const judder_learned_mode *mode) {
  const judder_model *model = &learner->model;
  if (!model->bands) return false;
  const judder_level loudness = mean_loudness(model, mode);
  return loudness < judder_level_of(judder_squared(JUDDER_STOP_NOISE) * model->rate / 2 * model->axes) &&
         loudness - loudness_if_flat(model, mode, model->bands / 2) < JUDDER_DB(JUDDER_STOP_TONES);
}

/* Sets `stopped_below` and `stop_learned`. */
static void find_stop(const judder_learner *learner, judder_limits *limits) {
  const judder_model *model = &learner->model;
  const judder_learned_mode *first = learner->learned.mode, *end = first + learner->learned.modes, *quietest = first;
  for (const judder_learned_mode *mode = first; mode != end; mode++) {
    if (!mode->provisional && mode->loudness < quietest->loudness) quietest = mode;
  }
  const judder_level loudness = mean_loudness(model, quietest);
  judder_level gap = 0;
  for (const judder_learned_mode *mode = first; mode != end; mode++) {
    const judder_level above = mean_loudness(model, mode) - loudness;
    if (!mode->provisional && above > JUDDER_DB(JUDDER_LOUDNESS_STEP) && (!gap || above < gap)) gap = above;
  }
  limits->stop_learned = gap >= JUDDER_DB(JUDDER_STOP_GAP_SURE) ||
                         (gap >= JUDDER_DB(JUDDER_STOP_GAP) && judder_mode_is_noise(learner, quietest));
  if (limits->stop_learned) {
    limits->stopped_below = loudness + judder_min(gap / 2, JUDDER_DB(JUDDER_STOP_GAP));
  } else { /* the sensor's noise is no more than the lowest parts of the running spectrum */
    const judder_level drop =
        loudness - loudness_if_flat(model, quietest, model->bands / 10) - JUDDER_DB(JUDDER_LOUDNESS_STEP);
    limits->stopped_below =
        loudness - judder_clamp(drop, JUDDER_DB(JUDDER_STOP_DROP_LEAST), JUDDER_DB(JUDDER_STOP_DROP_MOST));
  }
}

bool judder_learner_saw_running(const judder_learner *learner) {
  const judder_learning *learned = &learner->learned;
  for (int i = 0; i < learned->modes; i++) {
    if (!learned->mode[i].provisional && !judder_mode_is_noise(learner, learned->mode + i)) return true;
  }
  judder_limits limits = {0};
  if (learned->modes) find_stop(learner, &limits);
  return limits.stop_learned;
}

/* What was called a stop may have been accepted: either as a stop, or as a slower speed with a stop below it. */
static void accept_quiet_mode(const judder_learner *learner, const judder_learned_mode *mode, judder_limits *limits) {
  if (limits->stop_learned || mode->loudness >= limits->stopped_below) return;
  limits->stop_learned = !learner->model.bands || judder_mode_is_noise(learner, mode);
  limits->stopped_below = limits->stop_learned
                              ? judder_min(limits->stopped_below, mode->loudness + JUDDER_DB(JUDDER_STOP_GAP))
                              : mode->loudness - JUDDER_DB(JUDDER_STOP_DROP_LEAST);
}

/* Samples from which gravity was taken out say nothing of how the sensor lay. */
static void set_orientation(const judder_learner *learner, judder_limits *limits) {
  const float(*seen)[JUDDER_AXES_MAX] = learner->learned.sure.orientation;
  float gravity = 0; /* g^2 */
  for (int axis = 0; axis < learner->model.axes; axis++) gravity += judder_squared((seen[0][axis] + seen[1][axis]) / 2);
  const float margin = learner->base || (gravity > 0.25f && gravity < 2.25f) ? JUDDER_TURNED : ANY_ORIENTATION;
  for (int axis = 0; axis < learner->model.axes; axis++) {
    const float lowest = seen[0][axis] - margin, highest = seen[1][axis] + margin;
    limits->orientation[0][axis] = learner->base ? judder_smaller(limits->orientation[0][axis], lowest) : lowest;
    limits->orientation[1][axis] = learner->base ? judder_larger(limits->orientation[1][axis], highest) : highest;
  }
}

judder_limits judder_learned_limits(const judder_learner *learner) {
  const judder_learning *learned = &learner->learned;
  judder_limits limits = *learner->model.limits;
  if (!learner->base) {
    limits.bursts = JUDDER_BURSTS_LEAST;
    limits.loudest = JUDDER_NO_LEVEL;
    limits.limits_velocity = learned->limits_velocity;
    limits.velocity_warning = learned->velocity_warning;
    limits.velocity_danger = learned->velocity_danger;
    find_stop(learner, &limits);
  }
  limits.bursts = judder_larger(limits.bursts, 1.5f * learned->most_bursts);
  limits.loudest = judder_max(limits.loudest, learned->sure.loudest);
  for (const judder_learned_mode *mode = learned->mode; mode != learned->mode + learned->modes; mode++) {
    if (mode->provisional) continue;
    limits.loudest = judder_max(limits.loudest, mode->loudness);
    if (learner->base && mode->changed) accept_quiet_mode(learner, mode, &limits);
  }
  set_orientation(learner, &limits);
  return limits;
}
