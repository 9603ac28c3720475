/* Scores nothing: what main.c costs by itself. */
#include "recipe.h"

bool prepare(const void *setup) { return setup; }

float score(const void *input) { return *(const float *)input; }
