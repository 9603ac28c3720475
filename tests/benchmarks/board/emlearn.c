/* emlearn's generated code for FEATURES deviations: a Mahalanobis distance, or with NETWORK an autoencoder's error. */
#include "generated.h"
#include "recipe.h"

bool prepare(const void *setup) { return setup; }

float score(const void *input) {
  const float *features = input;
#ifdef NETWORK
  float output[FEATURES], sum = 0;
  model_regress(features, FEATURES, output, FEATURES);
  for (int i = 0; i < FEATURES; i++) sum += (output[i] - features[i]) * (output[i] - features[i]);
  return sum;
#else
  return model_predict(features, FEATURES);
#endif
}
