#include "judder_scores.h"

#include "judder_arithmetic.h"

/* Scales the deviations so that the largest fills 14 bits, and returns the power of two that undoes it. */
static int normalise(const int32_t *deviations, int count, int16_t *to) {
  uint32_t bits = 1 << 13;
  const int32_t *from = deviations, *end = deviations + count;
  do {
    bits |= (uint32_t)(*from ^ *from >> 31);
  } while (++from != end);
  const int shift = 18 - __builtin_clz(bits);
  const int32_t half = 1 << shift >> 1;
  do {
    *to++ = (int16_t)((*deviations + half) >> shift);
  } while (++deviations != end);
  return shift;
}

/* judder_model_open has made sure that no row's sum can overflow. */
static float mahalanobis(const judder_model *model, const int32_t *deviations, int16_t *narrow) {
  const int rows = model->features;
  const int shift = normalise(deviations, (rows + 3) & ~3, narrow);
  const int16_t *weight = model->whitening;
  judder_energy energy = 0;
  int row = 0;
  do {
    const int16_t *value = narrow, *last = narrow + row;
    int32_t sum = 0;
    do {
      sum += weight[0] * value[0] + weight[1] * value[1] + weight[2] * value[2] + weight[3] * value[3];
      weight += 4;
    } while ((value += 4) <= last);
    energy += judder_square(judder_value_of(sum >> 3));
  } while (++row != rows);
  return judder_energy_scaled(energy, 2 * (shift + 3 - 16));
}

static const float *dense_loop(const judder_model *model, const float *input, float *spare) {
  uint32_t inputs = model->features;
  for (uint32_t index = 0; index < model->count; index++) {
    const judder_layer *layer = &model->layers[index];
    const float *weight = (const float *)(const void *)(model->tflite + layer->weights);
    const float *bias = (const float *)(const void *)(model->tflite + layer->bias);
    float *output = spare + index % 2 * JUDDER_FEATURES_MAX;
    for (uint32_t unit = 0; unit < layer->outputs; unit++) {
      const float *value = input, *end = input + inputs;
      float sum = bias[unit];
      do {
        sum += *weight++ * *value;
      } while (++value != end);
      output[unit] = sum < 0 && index + 1 < model->count ? 0 : sum;
    }
    input = output;
    inputs = layer->outputs;
  }
  return input;
}

static __attribute__((noinline)) float autoencoder(judder_detector *detector, const int32_t *deviations) {
  const judder_model *model = detector->model;
  float *input = detector->work.floats, *spare = input + JUDDER_FEATURES_MAX;
  for (int i = 0; i < model->features; i++) input[i] = (float)deviations[i] * 0x1p-16f;
  const float *output = spare;
  if (!detector->network || detector->network(detector->network_context, model->id, model->tflite, model->tflite_size,
                                              input, spare, model->features)) {
    output = dense_loop(model, input, spare);
  }
  float sum = 0;
  for (int i = 0; i < model->features; i++) sum += (output[i] - input[i]) * (output[i] - input[i]);
  return sum;
}

static __attribute__((noinline)) float hbos(const judder_model *model, const int32_t *deviations) {
  float sum = 0;
  for (int i = 0; i < model->features; i++) {
    const judder_segment *segment = model->segments + (uint32_t)i * model->count, *last = segment + model->count - 1;
    while (segment != last && segment[1].start <= deviations[i]) segment++;
    sum += segment->value + segment->slope * (float)(deviations[i] - segment->start);
  }
  return sum < 0 ? 0 : sum; /* rounding, at the foot of a curve */
}

float judder_raw_score(judder_detector *detector, const int32_t *deviations) {
  switch (detector->model->kind) {
    case JUDDER_MAHALANOBIS:
      return mahalanobis(detector->model, deviations, detector->work.shorts);
    case JUDDER_AUTOENCODER:
      return autoencoder(detector, deviations);
    default:
      return hbos(detector->model, deviations);
  }
}
