/* The tables with which a window becomes features. Mirrors plan_spectrum in the laptop's pipeline/features.py. */
#include "learn/parts.h"

#define TWO_PI 6.283185307179586

/* Of a share of a turn, from 0 to a half. The series is good to 1e-9, and saves linking the maths library. */
static double sine_of(double turns) {
  const double angle = TWO_PI * (turns < 0.25 ? turns : 0.5 - turns);
  double sum = 1;
  for (int n = 14; n; n -= 2) sum = 1 - sum * angle * angle / (n * (n + 1));
  return angle * sum;
}

uint16_t judder_learner_window(float rate, float seconds) {
  unsigned window = JUDDER_WINDOW_USUAL;
  while (window < JUDDER_WINDOW_MAX && JUDDER_WINDOW_SECONDS * rate > 1.4142f * (float)window) window *= 2;
  while (window > 64 && rate * seconds < (float)window * (window > JUDDER_WINDOW_USUAL ? 200 : 100)) window /= 2;
  return (uint16_t)window;
}

static void plan_frames(judder_learner *learner) {
  judder_spectrum_plan *plan = &learner->model.spectrum;
  const int window = learner->model.window, frame = judder_min(window, JUDDER_FFT_MAX), half = JUDDER_FFT_MAX / 2;
  plan->frame = (uint16_t)frame;
  plan->frames = (uint16_t)(1 + (window - frame + half - 1) / half);
  plan->hop = (uint16_t)((window - frame) / judder_max(plan->frames - 1, 1));
  for (plan->size = 16; plan->size < frame;) plan->size *= 2;

  float squares = 0;
  for (int i = 0; i < frame; i++) {
    const double flank = judder_min(i + 1, frame - i) / (frame + 1.0) / (JUDDER_TAPER_SHARE / 2);
    const double root = flank < 1 ? sine_of(flank / 4) : 1;
    learner->tables.taper[i] = (int16_t)(root * root * (1 << 14) + 0.5);
    squares += judder_squared(learner->tables.taper[i] * 0x1p-14f);
  }
  plan->power_scale = 2 / (plan->size * plan->frames * squares);
  for (int i = 0; i < plan->size / 2; i++) {
    learner->tables.sine[i] = (int32_t)(sine_of((double)i / plan->size) * (INT32_MAX - 2));
  }
  for (unsigned bin = 0; bin < plan->size / 2u; bin++) {
    unsigned reversed = 0;
    for (unsigned bit = 1; bit < plan->size / 2u; bit *= 2) reversed = reversed * 2 + !!(bin & bit);
    learner->tables.place[bin] = (uint8_t)reversed;
  }
  plan->taper = learner->tables.taper;
  plan->sine = learner->tables.sine;
  plan->place = learner->tables.place;
}

/* Bands of at least two bins, each with the sensor's rounding noise as its floor. */
static void plan_bands(judder_learner *learner, float bin_floor) {
  judder_model *model = &learner->model;
  uint16_t *edges = model->spectrum.edges;
  const int bins = model->spectrum.size / 2, bands = judder_min(JUDDER_BANDS_MAX, (bins - 1) / 2);
  const float even = judder_smaller(1, (float)(JUDDER_FIRST_BAND_HZ * bands) / (model->rate / 2));
  edges[0] = 1;
  for (int band = 1; band <= bands; band++) {
    const float share = (float)band / (float)bands;
    const int edge = judder_round(1 + (float)(bins - 1) * (even * share + (1 - even) * share * share));
    edges[band] = (uint16_t)judder_max(edge, edges[band - 1] + 2);
    learner->tables.floors[band] = bin_floor * (float)(edges[band] - edges[band - 1]);
  }
  learner->tables.floors[0] = judder_squared(3 * model->resolution);
  model->spectrum.floors = learner->tables.floors;
  model->bands = (uint8_t)bands;
}

void judder_learner_plan(judder_learner *learner) {
  const judder_learning_setup *setup = &learner->learned.setup;
  judder_model *model = &learner->model;
  *model = (judder_model){.rate = setup->rate, .resolution = setup->resolution, .window = setup->window};
  for (uint8_t axis = 0; axis < JUDDER_AXES_MAX; axis++) {
    if (setup->axis_bits >> axis & 1) model->axis[model->axes++] = axis;
  }
  plan_frames(learner);
  const float bin_floor = judder_squared(setup->resolution) / 12 / (float)(model->spectrum.size / 2);
  plan_bands(learner, bin_floor);
  model->spectrum.spike_margin = 2 * setup->resolution;
  model->features = (uint8_t)(model->axes * (model->bands + 1));
  model->lines = (uint8_t)(model->spectrum.size / 4 + 1);
  uint8_t decimation = JUDDER_DECIMATION_MOST;
  while (decimation && model->rate < JUDDER_ZOOM_RATE * decimation) decimation /= 2;
  if (decimation >= JUDDER_DECIMATION_LEAST && !(model->window & (model->window - 1))) model->decimation = decimation;

  /* The lines are measured from a flat mask, which leaves room for 100 dB from the floor up. */
  const int32_t glitches = (int32_t)(JUDDER_GLITCHES_A_SECOND * model->window / model->rate);
  learner->tables.limits =
      (judder_limits){.floor = 2 * bin_floor, .glitches = (uint8_t)judder_min(glitches, JUDDER_GLITCHES_MAX)};
  const judder_level flat = judder_level_of(2 * bin_floor) - JUDDER_DB(JUDDER_RISE_LOWEST);
  const judder_level flat_peak = judder_level_of(judder_squared(model->spectrum.spike_margin));
  for (int i = 0; i < model->axes * model->lines; i++) {
    learner->tables.mask[i] = (int16_t)((((i + 1) % model->lines ? flat : flat_peak) + learner->learned.mask_lift) / 4);
  }
  model->limits = &learner->tables.limits;
  model->mask = learner->tables.mask;
}
