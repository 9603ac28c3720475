"""Reading runs of samples out of the sampler's ring."""

import micropython
from micropython import const

_RING = const(512)
_NOTE = const(0x8000)


@micropython.viper
def run_length(ring: ptr16, first: int, most: int) -> int:
    """How many entries come before the next note."""
    count = 0
    while count < most and ring[3 * ((first + count) & (_RING - 1))] != _NOTE:
        count += 1
    return count


@micropython.viper
def copy_axis(ring: ptr16, first: int, count: int, axis: int, to: ptr16, at: int, stride: int):
    for i in range(count):
        to[at + i * stride] = ring[3 * ((first + i) & (_RING - 1)) + axis]
