/* Reads two 32-bit sizes, a set-up of the first, then inputs of the second. Writes each input's score, and last the
 * most bytes of stack that one took, all as floats. */
#include <stdint.h>

#include "mcu_io.h"
#include "recipe.h"

enum { STACK_WORDS = 2048, STACK_GAP = 16, PAINT = 0x5a17c0de };

static _Alignas(16) uint8_t setup[40000], input[16384];

/* Where a function that main calls starts its frame. On Xtensa the frame's address is its end, and it has 32 bytes. */
__attribute__((noipa)) static uintptr_t stack_top(void) {
#ifdef __XTENSA__
  return (uintptr_t)__builtin_frame_address(0) + 32;
#else
  return (uintptr_t)__builtin_frame_address(0);
#endif
}

int main(void) {
  uint32_t sizes[2];
  if (!read_block(sizes, sizeof sizes) || sizes[0] > sizeof setup || sizes[1] > sizeof input) return 1;
  if (!read_block(setup, sizes[0]) || !prepare(setup)) return 2;

  /* The gap spares the registers that Xtensa keeps just below a frame. */
  volatile uint32_t *bottom = (volatile uint32_t *)stack_top() - STACK_WORDS;
  for (int i = 0; i < STACK_WORDS - STACK_GAP; i++) bottom[i] = PAINT;

  while (read_block(input, sizes[1])) {
    mark();
    float result = score(input);
    mark();
    write_block(&result, sizeof result);
  }

  int untouched = 0;
  while (bottom[untouched] == PAINT) untouched++;
  float stack = 4 * (STACK_WORDS - untouched);
  return !write_block(&stack, sizeof stack);
}
