/* All that the firmware does with a window: features, mode, score and evidence. */
#include "judder_detector.h"
#include "recipe.h"

typedef struct {
  float g_per_count;
  uint32_t size;
  _Alignas(16) uint8_t image[];
} pipeline_setup;

static judder_model model;
static judder_detector detector;

bool prepare(const void *setup) {
  const pipeline_setup *given = setup;
  if (judder_model_open(&model, given->image, given->size)) return false;
  judder_detector_start(&detector, &model, given->g_per_count);
  return true;
}

float score(const void *input) { return judder_detector_score(&detector, input).score; }
