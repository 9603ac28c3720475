/* A real FFT as a complex one of half the size: even samples are the real parts, and odd ones the imaginary. */
#include "judder_fft.h"

typedef struct {
  judder_value re, im;
} pair;

/* The cosine and sine of `step` / size of a turn, for steps under three quarters of one. */
JUDDER_INLINE pair twiddle(const int32_t *sine, unsigned quarter_turn, unsigned step) {
  return (pair){judder_twiddle(sine[step + quarter_turn]), judder_twiddle(sine[step])};
}

/* Stores (re + i im) turned clockwise by the twiddle's angle. */
JUDDER_INLINE void store_turned(judder_value *to, judder_value re, judder_value im, pair by) {
  to[0] = judder_turned(re, by.re) + judder_turned(im, by.im);
  to[1] = judder_turned(im, by.re) - judder_turned(re, by.im);
}

/* Two radix-2 passes in one, on every block of 4 * gap values, decimating in frequency. */
static void double_pass(const judder_spectrum_plan *plan, judder_value *signal, unsigned gap) {
  const unsigned quarter_turn = plan->size / 4, stride = plan->size / (2 * gap);
  const judder_value *end = signal + plan->size;
  for (unsigned first = 0, step = 0; first < gap; first += 2, step += stride) {
    pair once = twiddle(plan->sine, quarter_turn, step);
    pair twice = twiddle(plan->sine, quarter_turn, 2 * step);
    pair thrice = twiddle(plan->sine, quarter_turn, 3 * step);
    judder_value *a = signal + first;
    for (;;) {
      judder_value *b = a + gap, *c = b + gap, *d = c + gap;
      pair even_sum = {a[0] + c[0], a[1] + c[1]}, even_gap = {a[0] - c[0], a[1] - c[1]};
      pair odd_sum = {b[0] + d[0], b[1] + d[1]}, odd_gap = {b[1] - d[1], d[0] - b[0]};
      a[0] = even_sum.re + odd_sum.re;
      a[1] = even_sum.im + odd_sum.im;
      store_turned(b, even_sum.re - odd_sum.re, even_sum.im - odd_sum.im, twice);
      store_turned(c, even_gap.re + odd_gap.re, even_gap.im + odd_gap.im, once);
      store_turned(d, even_gap.re - odd_gap.re, even_gap.im - odd_gap.im, thrice);
      if (end - d <= (ptrdiff_t)gap) break;
      a = d + gap;
    }
  }
}

static void last_pass(judder_value *signal, const judder_value *end) {
  do {
    pair a = {signal[0], signal[1]}, b = {signal[2], signal[3]};
    signal[0] = a.re + b.re;
    signal[1] = a.im + b.im;
    signal[2] = a.re - b.re;
    signal[3] = a.im - b.im;
  } while ((signal += 4) != end);
}

void judder_add_band_energies(const judder_spectrum_plan *plan, judder_value *signal, judder_energy *energies) {
  unsigned gap = plan->size / 4;
  for (; gap >= 2; gap /= 4) double_pass(plan, signal, gap);
  if (gap) last_pass(signal, signal + plan->size);

  /* Bins k and size / 2 - k of the complex transform hold the same two bins of the real one, mixed. */
  const uint8_t *place = plan->place, *band = plan->band;
  const int32_t *sine = plan->sine;
  const unsigned quarter_turn = plan->size / 4;
  for (unsigned low = 1, high = plan->size / 2 - 1;; low++, high--) {
    const judder_value *a = signal + 2 * place[low], *b = signal + 2 * place[high];
    pair even = {a[0] + b[0], a[1] - b[1]};
    judder_value odd[2];
    store_turned(odd, a[1] + b[1], b[0] - a[0], twiddle(sine, quarter_turn, low));
    energies[band[low]] += judder_square(even.re + odd[0]) + judder_square(even.im + odd[1]);
    if (low == high) break;
    energies[band[high]] += judder_square(even.re - odd[0]) + judder_square(even.im - odd[1]);
  }
}
