#include "judder_mad.h"

/* The value of a rank (from 0) among |2 * sample - centre|. */
static uint32_t ranked(const int16_t *samples, size_t count, int32_t centre, size_t rank) {
  uint32_t value = 0;
  for (uint32_t bit = 1u << 16; bit; bit >>= 1) {
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
      int32_t distance = 2 * samples[i] - centre;
      below += (uint32_t)(distance < 0 ? -distance : distance) < (value | bit);
    }
    if (below <= rank) value |= bit;
  }
  return value;
}

uint32_t judder_mad(const int16_t *samples, size_t count, void *scratch, int32_t *median2) {
  (void)scratch;
  size_t low = (count - 1) / 2, high = count / 2;
  *median2 = (int32_t)(ranked(samples, count, -65536, low) + ranked(samples, count, -65536, high)) / 2 - 65536;
  return ranked(samples, count, *median2, low) + ranked(samples, count, *median2, high);
}
