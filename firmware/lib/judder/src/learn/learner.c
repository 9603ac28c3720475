/* Sorts the windows into steady blocks, which are learned, and knocks and ramps, which are not. */
#include <string.h>

#include "learn/parts.h"

#define FAR 1e9f /* g: beyond any median */

_Static_assert(sizeof(judder_learner) <= 16 * 1024, "learning takes at most 16 KB more RAM than watching");

static void clear(judder_learner *learner) {
  memset(learner, 0, sizeof *learner);
  judder_extremes *extremes = &learner->learned.sure;
  for (int axis = 0; axis < JUDDER_AXES_MAX; axis++) {
    extremes->orientation[0][axis] = FAR;
    extremes->orientation[1][axis] = -FAR;
  }
  for (int i = 0; i < JUDDER_LINES_MAX; i++) extremes->lines[i] = (int16_t)JUDDER_DB(JUDDER_RISE_LOWEST);
  extremes->loudest = learner->last_loudness = learner->learned.dropped = JUDDER_NO_LEVEL;
  learner->learned.with_provisional = *extremes;
}

static bool within_range(const judder_learning_setup *setup) {
  return setup->rate >= 1 && setup->rate <= 1e6f && setup->resolution >= 1e-9f && setup->resolution <= 1000 &&
         setup->window >= 16 && setup->window <= JUDDER_WINDOW_MAX && setup->axis_bits && setup->axis_bits < 8;
}

bool judder_learner_start(judder_learner *learner, const judder_learning_setup *setup) {
  if (!within_range(setup)) return false;
  clear(learner);
  learner->learned.setup = *setup;
  judder_learner_plan(learner);
  return true;
}

bool judder_learner_resume(judder_learner *learner, const judder_learning *learned) {
  if (learned->modes > JUDDER_MODES_MAX || !within_range(&learned->setup)) return false;
  clear(learner);
  learner->learned = *learned;
  judder_learner_plan(learner);
  return true;
}

void judder_learner_keep_velocity_limits(judder_learner *learner, const judder_model *old) {
  if (!old->limits) return;
  learner->learned.limits_velocity = old->limits->limits_velocity;
  learner->learned.velocity_warning = old->limits->velocity_warning;
  learner->learned.velocity_danger = old->limits->velocity_danger;
}

/* Plans again, with the flat mask that the lines are measured from raised by `shift`. */
static void raise_mask(judder_learner *learner, judder_level shift) {
  judder_learning *learned = &learner->learned;
  for (int i = 0; i < JUDDER_LINES_MAX; i++) {
    learned->sure.lines[i] = (int16_t)judder_max(learned->sure.lines[i] - shift, INT16_MIN);
    learned->with_provisional.lines[i] = (int16_t)judder_max(learned->with_provisional.lines[i] - shift, INT16_MIN);
  }
  learner->block.windows = learner->run_windows = 0;
  judder_learner_plan(learner);
}

void judder_learner_coarsen(judder_learner *learner, float resolution) {
  judder_learning *learned = &learner->learned;
  const judder_level shift = judder_level_of(judder_squared(resolution / learned->setup.resolution));
  for (int i = 0; i < learner->model.axes * (learner->model.lines - 1); i++) {
    learned->zoom_lines[i] = (int16_t)judder_max(learned->zoom_lines[i] - shift, INT16_MIN);
  }
  learned->setup.resolution = resolution;
  raise_mask(learner, shift);
}

void judder_learner_start_from(judder_learner *learner, const judder_model *base) {
  clear(learner);
  learner->base = base;
  learner->model = *base;
  if (!base->limits) { /* it gains none, but a block is told by its loudness */
    learner->tables.limits.floor = base->bands ? base->spectrum.floors[1] : judder_squared(base->resolution) + 1e-12f;
    learner->model.limits = &learner->tables.limits;
    learner->model.mask = learner->tables.mask;
  }
  learner->learned.modes = base->modes;
  for (int number = 0; number < base->modes; number++) {
    judder_learned_mode *mode = learner->learned.mode + number;
    const judder_norm *norm = base->norms + number * base->features;
    mode->finished = true;
    mode->loudness = base->limits ? base->mode_loudness[number] : 0;
    for (int i = 0; i < base->features; i++) {
      mode->mean[i] = (float)norm[i].mean / JUDDER_FEATURE_UNIT;
      judder_set_variance(mode, i, judder_squared(0x1p48f / JUDDER_FEATURE_UNIT / (float)norm[i].per_spread));
    }
  }
}

static void widen_lines(judder_extremes *extremes, const judder_model *model, const judder_rise *rise) {
  for (int i = 0; i < model->axes * model->lines; i++) {
    extremes->lines[i] = (int16_t)judder_max(extremes->lines[i], rise->lines[i]);
  }
}

static void widen(judder_extremes *extremes, const judder_learner *learner, const judder_detector *detector) {
  const judder_features *features = &detector->features;
  for (int axis = 0; axis < learner->model.axes; axis++) {
    const float median = judder_median_of(features, axis);
    const float spike = (float)features->mad4[axis] * features->g_per_count * JUDDER_MAD_TO_SIGMA; /* four MADs */
    extremes->peak = judder_larger(extremes->peak, judder_larger(median, -median) + spike / 2);
    extremes->orientation[0][axis] = judder_smaller(extremes->orientation[0][axis], median);
    extremes->orientation[1][axis] = judder_larger(extremes->orientation[1][axis], median);
  }
  widen_lines(extremes, &learner->model, learner->base ? &learner->tables.rise : &detector->rise);
}

/* Learns the block, and begins the next. A `suspect` one is of a gross change, and is kept apart. */
static void finish_block(judder_learner *learner, const judder_detector *detector, bool suspect) {
  judder_learning *learned = &learner->learned;
  const uint32_t count = learner->block.windows;
  judder_learned_mode block = {.windows = (float)count,
                               .loudness = learner->block.loudness_sum / (int32_t)count,
                               .provisional = suspect,
                               .changed = true};
  learned->steady_windows += count;
  const float per_window = 1 / block.windows, unbiased = block.windows / (block.windows - 1);
  const float share = judder_larger(block.windows / (float)learned->steady_windows, JUDDER_LEAST_SHARE);
  for (int i = 0; i < learner->model.features; i++) {
    const float mean = learner->block.sum[i] * per_window;
    const float variance = judder_larger(learner->block.squares[i] * per_window - mean * mean, 0);
    block.mean[i] = learner->block.first[i] + mean;
    judder_set_variance(&block, i, variance);
    learned->variance[i] += share * (variance * unbiased - learned->variance[i]);
  }
  learner->block.windows = 0;
  const judder_learned_mode *mode = judder_add_block(learner, &block);
  widen(&learned->with_provisional, learner, detector);
  if (!mode || suspect) return;
  widen(&learned->sure, learner, detector);

  const bool known = !learner->base && mode->windows * (float)detector->window_ms >= JUDDER_BASELINE_MS;
  if (known && !judder_mode_is_noise(learner, mode)) judder_back_to_normal(learner);
}

/* Returns false if the window does not fit the block, which then starts again with it. */
static bool add_to_block(judder_learner *learner, const judder_features *features, uint32_t elapsed_ms) {
  const judder_level step = judder_max(JUDDER_DB(JUDDER_LOUDNESS_STEP), 3 * learner->learned.loudness_noise);
  const judder_level moved =
      features->loudness - (learner->block.windows ? learner->block.first_loudness : learner->last_loudness);
  const bool never_steady =
      learner->waited_ms >= JUDDER_ACCEPT_PATIENCE_MS && learner->learned.steady_windows < JUDDER_ACCEPT_WINDOWS;
  const bool steady = (-step <= moved && moved <= step) || never_steady;
  const bool first = !steady || !learner->block.windows;
  if (first) {
    learner->block.windows = learner->block.milliseconds = 0;
    learner->block.first_loudness = features->loudness;
    learner->block.loudness_sum = 0;
  }
  learner->block.windows++;
  learner->block.milliseconds += elapsed_ms;
  learner->block.loudness_sum += features->loudness;
  for (int i = 0; i < learner->model.features; i++) {
    const float value = judder_scaled((uint32_t)features->values[i], -20);
    if (first) {
      learner->block.first[i] = value;
      learner->block.sum[i] = learner->block.squares[i] = 0;
    } else {
      const float offset = value - learner->block.first[i];
      learner->block.sum[i] += offset;
      learner->block.squares[i] += offset * offset;
    }
  }
  return steady;
}

/* As a watching detector averages them, but afresh after each jump, so that no knock or ramp is in the average. */
static void average_lines(judder_learner *learner, judder_detector *detector, uint32_t elapsed_ms, bool steady) {
  learner->run_windows = steady ? (uint32_t)judder_min((int32_t)learner->run_windows + 1, 1 << 15) : 1;
  const int32_t gain = judder_max(judder_averaging_gain(elapsed_ms), (1 << 15) / (int32_t)learner->run_windows);
  judder_rise_average(learner->base ? &learner->tables.rise : &detector->rise, &detector->features, &learner->model,
                      gain);
}

static void follow_zoom(judder_learner *learner, judder_detector *detector, const int16_t *samples, bool paused,
                        bool steady) {
  judder_zoom *zoom = &detector->zoom;
  judder_learning *learned = &learner->learned;
  if (!learner->base) { /* with one, the watching detector has added the window */
    zoom->learning = true;
    if (!steady) zoom->views = 0;
    judder_zoom_add(detector, samples, paused || !steady);
  }
  if (!zoom->ended || zoom->views < JUDDER_ZOOM_RUN) return;
  for (int i = 0; i < JUDDER_ZOOM_LINES_MAX; i++) {
    learned->zoom_lines[i] =
        learned->zoom_views ? (int16_t)judder_max(learned->zoom_lines[i], zoom->lines[i]) : zoom->lines[i];
  }
  learned->zoom_views++;
}

static void count_bursts(judder_learner *learner, uint32_t elapsed_ms, bool began) {
  const int32_t kept_ms = judder_max(JUDDER_BURST_MEMORY_MS - (int32_t)elapsed_ms, 0);
  learner->bursts = learner->bursts * (float)kept_ms / JUDDER_BURST_MEMORY_MS + began;
  learner->learned.most_bursts = judder_larger(learner->learned.most_bursts, learner->bursts);
}

/* What must be known of the windows that are left out too: how loud they get, and how often they come. */
static void follow_loudness(judder_learner *learner, judder_level loudness, uint32_t elapsed_ms, bool suspect) {
  judder_learning *learned = &learner->learned;
  const judder_level lasting = judder_min(loudness, learner->last_loudness), jump = loudness - learner->last_loudness;
  learned->with_provisional.loudest = judder_max(learned->with_provisional.loudest, lasting);
  if (!suspect) learned->sure.loudest = judder_max(learned->sure.loudest, lasting);
  const bool follows = learner->last_loudness != JUDDER_NO_LEVEL;
  learner->last_loudness = loudness;
  if (!follows) return;
  /* A running median, which steps towards each newest size. */
  const judder_level stride = JUDDER_DB(0.02) + learned->loudness_noise / 16;
  learned->loudness_noise += (jump < 0 ? -jump : jump) > learned->loudness_noise ? stride : -stride;
  if (!learner->base) count_bursts(learner, elapsed_ms, jump > JUDDER_DB(JUDDER_WARNING_RISE));
}

static void learn_window(judder_learner *learner, judder_detector *detector, const int16_t *samples,
                         uint32_t elapsed_ms, bool suspect) {
  learner->learned.windows++;
  const bool steady = add_to_block(learner, &detector->features, elapsed_ms);
  average_lines(learner, detector, elapsed_ms, steady);
  if (learner->model.decimation) follow_zoom(learner, detector, samples, elapsed_ms > detector->window_ms, steady);
  follow_loudness(learner, detector->features.loudness, elapsed_ms, suspect);
  if (learner->block.windows >= JUDDER_BLOCK_WINDOWS && learner->block.milliseconds >= JUDDER_BLOCK_MS) {
    finish_block(learner, detector, suspect);
    /* A fine sensor's strongest tone can be further above its floor than a line can say. */
    if (!learner->base && detector->rise.highest > JUDDER_DB(JUDDER_RISE_HIGHEST - 1)) {
      learner->learned.mask_lift += JUDDER_DB(JUDDER_MASK_LIFT);
      raise_mask(learner, JUDDER_DB(JUDDER_MASK_LIFT));
    }
  }
}

/* The detector goes on watching. Bursts are in no steady block, so they are learned as it counts and averages them. */
static judder_verdict add_to_base(judder_learner *learner, judder_detector *detector, const int16_t *samples) {
  const uint32_t pause_ms = detector->pause_ms, elapsed_ms = judder_take_elapsed_ms(detector);
  const bool in_burst = detector->alarm.bursts.counted;
  if (!learner->learned.windows) learner->bursts = detector->alarm.bursts.count;
  judder_detector_pause(detector, pause_ms);
  const judder_verdict verdict = judder_detector_score(detector, samples);
  if (!learner->base->limits) judder_features_extract(&detector->features, &learner->model, samples, &detector->work);
  count_bursts(learner, elapsed_ms, detector->alarm.bursts.counted && !in_burst);
  if (detector->alarm.bursts.alert) widen_lines(&learner->learned.sure, &learner->model, &detector->rise);
  if (learner->learned.windows >= 2 * JUDDER_ACCEPT_WINDOWS) learner->waited_ms += elapsed_ms;
  learn_window(learner, detector, samples, elapsed_ms, false);
  return verdict;
}

judder_verdict judder_learner_add(judder_learner *learner, judder_detector *detector, const int16_t *samples) {
  if (learner->base) return add_to_base(learner, detector, samples);
  const uint32_t elapsed_ms = judder_take_elapsed_ms(detector);
  judder_features_extract(&detector->features, &learner->model, samples, &detector->work);
  judder_judge_gross_change(learner, detector);
  learn_window(learner, detector, samples, elapsed_ms, detector->verdict.anomalous);
  detector->verdict.velocity = judder_square_root(detector->features.squared_velocity);
  return detector->verdict;
}
