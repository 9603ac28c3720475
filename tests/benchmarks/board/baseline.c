/* The usual recipe: samples as floats, qsort twice an axis for the MAD, then the squared Mahalanobis distance. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "recipe.h"

enum { AXES = 3 };

static const struct {
  float mean[AXES], precision[AXES][AXES];
} *model;

static float sorted[WINDOW];

static int compare(const void *a, const void *b) {
  float first = *(const float *)a, second = *(const float *)b;
  return first < second ? -1 : first > second;
}

static float sort_for_median(void) {
  qsort(sorted, WINDOW, sizeof *sorted, compare);
  return (sorted[(WINDOW - 1) / 2] + sorted[WINDOW / 2]) / 2;
}

bool prepare(const void *setup) { return (model = setup); }

float score(const void *input) {
  float centred[AXES], distance = 0;
  for (int axis = 0; axis < AXES; axis++) {
    memcpy(sorted, (const float *)input + axis * WINDOW, sizeof sorted);
    float median = sort_for_median();
    for (int i = 0; i < WINDOW; i++) sorted[i] = fabsf(sorted[i] - median);
    centred[axis] = 1.4826f * sort_for_median() - model->mean[axis];
  }
  for (int i = 0; i < AXES; i++) {
    for (int j = 0; j < AXES; j++) distance += centred[i] * model->precision[i][j] * centred[j];
  }
  return distance;
}
