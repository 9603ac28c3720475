/* How much a band may change when a tone drifts across one of its edges, as a motor's slip or a sensor's clock makes
 * it. The laptop's training finds that from each mode's spectrum. The board has only each mode's bands, and the lines
 * of all modes together. Each gives an upper bound, and the lower of the two is taken. */
#include "learn/parts.h"

#define ONE_WAY 0.7071f   /* of the spread, since a tone is as likely to drift away from the edge */
#define LEAST_LEFT 0.001f /* of a band's power, which keeps its logarithm finite */

/* The share of a band's power that may cross its lower (`side` -1) or upper (1) edge. Bands count from 1. */
static float share_at_edge(const judder_learner *learner, int axis, int band, int side) {
  if (learner->base) return 1; /* its mask hides the weaker lines */
  const judder_model *model = &learner->model;
  const int first = model->spectrum.edges[band - 1], end = model->spectrum.edges[band];
  const float shift = judder_larger(JUDDER_EDGE_SHIFT * (float)(side < 0 ? first : end), 1);
  float near = 0, all = 0;
  for (int bin = first; bin < end; bin++) {
    const int line = axis * model->lines + bin / 2, from_edge = side < 0 ? bin - first : end - 1 - bin;
    const float power = judder_power_of(4 * model->mask[line] + learner->learned.sure.lines[line]);
    all += power;
    if ((float)from_edge < shift) near += power;
  }
  return near / all;
}

static float spread_of_ratio(float ratio) {
  return JUDDER_EDGE_SPREAD * ONE_WAY * (float)judder_level_of(ratio) / 1024;
}

static float spread_at_edge(const judder_learner *learner, const judder_learned_mode *mode, int feature, int side) {
  const int bands = learner->model.bands, axis = feature / (bands + 1), band = feature % (bands + 1); /* 0 is the MAD */
  if (!band || band + side < 1 || band + side > bands) return 0;
  const float own = mode->mean[feature], across = mode->mean[feature + side];
  const float behind = band - side < 1 || band - side > bands ? own : mode->mean[feature - side];

  /* The band gains when the tone of a stronger neighbour comes in. */
  const float ratio = judder_power_of((judder_level)((across - own) * 1024));
  const float arriving = ratio * share_at_edge(learner, axis, band + side, -side);
  const float gain = judder_smaller(JUDDER_SPILL * (across - own), spread_of_ratio(1 + arriving));

  /* It loses when a tone on the edge, which lifts both bands above the one behind, goes out. A line is two bins, and
   * all of its power may be in the nearer. */
  const float left = judder_larger(1 - 2 * share_at_edge(learner, axis, band, side), LEAST_LEFT);
  const float loss = judder_smaller(JUDDER_SPILL * (judder_smaller(own, across) - behind), -spread_of_ratio(left));
  return judder_larger(judder_larger(gain, loss), 0);
}

float judder_edge_spread(const judder_learner *learner, const judder_learned_mode *mode, int feature) {
  return judder_larger(spread_at_edge(learner, mode, feature, -1), spread_at_edge(learner, mode, feature, 1));
}
