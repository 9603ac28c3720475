"""Shapes of signal that are hard on a median: each takes (random, count) and gives samples of about unit size."""

import numpy as np


def _tone(random, count):
    return np.sin(random.uniform(0, np.pi) * np.arange(count) + random.uniform(0, 2 * np.pi))


SHAPES = {
    "constant": lambda random, count: np.ones(count),
    "noise": lambda random, count: random.normal(size=count),
    "uniform": lambda random, count: random.uniform(-1, 1, count),
    "tone": _tone,
    "square": lambda random, count: np.sign(_tone(random, count)) + random.normal(0, 0.002, count),
    "three levels": lambda random, count: random.integers(-1, 2, count),
    "ramp": lambda random, count: np.linspace(-1, 1, count),
    "burst": lambda random, count: random.normal(size=count) * (abs(np.linspace(-1, 1, count)) < 0.45),
    "spikes": lambda random, count: random.normal(size=count) * np.where(random.random(count) < 0.05, 1, 0.003),
    "heavy tails": lambda random, count: random.standard_cauchy(count),
    "every magnitude": lambda random, count: random.choice([-1, 1], count) * 2 ** random.uniform(-16, 0, count),
}
