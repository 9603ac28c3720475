"""A made-up fan on a cheap accelerometer, for the demo and the tests. Nothing here was measured."""

import numpy as np
from numpy.typing import ArrayLike

from judder_export.arrays import Floats

COUNTS_PER_G = 2048  # an MSA301 at 4 g
GRAVITY = (0.03, -0.12, 0.99)
BLADES = 3
FULL_SPEED = 0.095  # turns a sample: 1140 rpm at 200 Hz


def fan(
    count: int, *, speed: ArrayLike = 1.0, unbalance: ArrayLike = 0.0, rub: ArrayLike = 0.0, seed: int = 0
) -> Floats:
    """`count` samples of x, y and z in g. The other arguments are numbers, or one for each sample.

    `speed` is 0 for off and 1 for full. `unbalance` and `rub` are faults, 1 being a plain one: the first shakes the
    fan once a turn, and the second adds a hiss at the top of the spectrum.
    """
    random = np.random.default_rng(seed)
    speed, unbalance, rub = (np.broadcast_to(np.asarray(v, float), count)[:, None] for v in (speed, unbalance, rub))

    def slowly(size: float) -> Floats:
        knots = np.arange(0, count + 3000, 3000)
        return np.asarray(1 + np.interp(np.arange(count), knots, random.normal(0, size, len(knots)))[:, None])

    angle = 2 * np.pi * FULL_SPEED * np.cumsum(speed * slowly(0.002), axis=0)

    def harmonic(multiple: int, g: tuple[float, float, float]) -> Floats:
        return np.asarray(g * np.sin(multiple * angle + np.array([0, np.pi / 2, 1.0]) * multiple))

    shaft = (1 + 3 * unbalance) * harmonic(1, (0.020, 0.016, 0.004))
    shaft += (1 + unbalance) * harmonic(2, (0.005, 0.006, 0.003))
    blades = harmonic(BLADES, (0.006, 0.005, 0.014))
    white = random.standard_normal((2, count + 2, 3))
    air = 0.002 * (white[0, 2:] + white[0, 1:-1] + white[0, :-2])
    hiss = 0.005 * rub * np.diff(white[1], 2, axis=0)
    samples = GRAVITY + speed**2 * slowly(0.03) * (shaft + blades + air + hiss) + random.normal(0, 0.002, (count, 3))
    glitches = random.random((count, 3)) < 1e-4
    samples[glitches] += random.choice([-0.125, 0.125], np.count_nonzero(glitches))
    return np.asarray(np.round(samples * COUNTS_PER_G) / COUNTS_PER_G)
