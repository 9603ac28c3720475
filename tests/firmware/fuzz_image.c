/* For libFuzzer: any bytes as a model image. One that is accepted must be safe to score with. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "judder_detector.h"

static void score_with(const judder_model *model, uint32_t seed) {
  if (!(model->rate >= 1 && model->rate <= 1e6f) || !isfinite(model->peak) || !isfinite(model->resolution)) abort();
  if (!model->window || model->window > JUDDER_WINDOW_MAX || !model->axes || model->axes > JUDDER_AXES_MAX) abort();
  static judder_detector detector;
  size_t count = (size_t)model->window * model->axes;
  int16_t *samples = malloc(count * sizeof *samples);
  judder_detector_start(&detector, model, seed & 1 ? 0.012f : 1.0f / 16384);
  for (int shift = 0; shift <= 16; shift += 8) { /* full scale, quiet, and all but still */
    for (size_t i = 0; i < count; i++)
      samples[i] = (int16_t)((int16_t)((seed = seed * 1664525 + 1013904223) >> 16) >> shift);
    char cause[JUDDER_CAUSE_MAX];
    float score = judder_detector_score(&detector, samples).score;
    judder_detector_cause(&detector, cause);
    if (!isfinite(score) || score < 0 || strchr(cause, '"')) abort();
  }
  free(samples);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  void *memory;
  if (posix_memalign(&memory, 16, size)) abort();
  uint8_t *image = memcpy(memory, data, size);
  judder_model model;
  if (judder_model_open(&model, image, size) && size >= 16) {
    /* Mend the size and the checksum, which no mutation would get past. */
    memcpy(image + 8, &(uint32_t){(uint32_t)size}, 4);
    memcpy(image + size - 4, &(uint32_t){judder_crc32(0, image, size - 4)}, 4);
  }
  if (judder_model_open(&model, image, size) == 0) score_with(&model, model.id);
  free(image);
  return 0;
}
