/* One way of scoring an input. main.c measures whichever it is linked with. */
#ifndef RECIPE_H
#define RECIPE_H

#include <stdbool.h>

/* `setup` is aligned to 16 bytes and stays in place. This is not timed. */
bool prepare(const void *setup);
float score(const void *input);

#endif
