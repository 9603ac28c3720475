"""Synthetic recordings and small trained models."""

from functools import cache
from importlib.util import find_spec

import numpy as np
import pytest

import judder
from judder.reading import Recording, Segment
from judder.synthetic import fan

__all__ = ["DETECTORS", "fan", "needs_tensorflow", "recording", "save", "trained"]

needs_tensorflow = pytest.mark.skipif(
    not find_spec("tensorflow"), reason="no TensorFlow: install the autoencoder extra"
)
DETECTORS = ["mahalanobis", pytest.param("autoencoder", marks=needs_tensorflow), "hbos"]


def recording(samples, rate=200.0, axes="xyz", name="machine"):
    return Recording(name, float(rate), "g", tuple(axes), [Segment(name, 0.0, samples)], [])


def save(path, samples, rate=200.0, axes="xyz"):
    """Write a CSV that says its rate and units."""
    path.parent.mkdir(parents=True, exist_ok=True)
    header = ",".join(["time (s)", *(f"{axis} (g)" for axis in axes)])
    np.savetxt(path, np.c_[np.arange(len(samples)) / rate, samples], "%.11g", ",", header=header, comments="")
    return path


@cache
def trained(rate=200.0, speeds=(1.0,), **options):
    """A model of `fan` at those speeds. `fan(n, seed=1)` is healthy to it, and `fan(n, unbalance=3)` grossly faulty."""
    healthy = [recording(fan(40_000, speed=speed, seed=100 + i), rate) for i, speed in enumerate(speeds)]
    return judder.train(healthy, **options)
