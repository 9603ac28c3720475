"""Networks of any shape and scale, and sensors of any sensitivity, under UBSan."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import judder
from judder_export.arrays import Network
from support.machines import fan, recording, trained

ARITHMETICS = ["native", "fixed"]
FEATURES = st.sampled_from(["spectrum", "mad"])


def with_network(features, hidden, weight_sizes, bias_sizes, seed):
    """A model whose layers are random, with numbers of about those sizes."""
    random, arrays = np.random.default_rng(seed), trained(features=features).arrays
    widths = [arrays.mean.shape[1], *hidden, arrays.mean.shape[1]]
    layers = [
        (np.float32(random.normal(0, weight / shape[0] ** 0.5, shape)), np.float32(random.normal(0, bias, shape[1])))
        for shape, weight, bias in zip(pairwise(widths), weight_sizes, bias_sizes, strict=False)
    ]
    return judder.Model(replace(arrays, detector=Network(layers), threshold=widths[0]))


def sizes(*powers_of_ten):
    return st.lists(st.sampled_from([0, *(10.0**power for power in powers_of_ten)]), min_size=8, max_size=8)


@pytest.mark.parametrize("target", ARITHMETICS)
@given(
    FEATURES, st.lists(st.integers(1, 14), min_size=1, max_size=4), sizes(-2, 0, 0.5), sizes(-6, 0, 3), st.integers(0)
)
def test_any_network_matches(core, target, features, hidden, weight_sizes, bias_sizes, seed):
    model = with_network(features, hidden, weight_sizes, bias_sizes, seed)
    run = recording(fan(4 * model.window, unbalance=np.linspace(0, 30, 4 * model.window), seed=1))
    np.testing.assert_allclose(core(target).score(model, run)["score"], model.score(run).score, rtol=0.01, atol=0.01)


@pytest.mark.parametrize("target", ARITHMETICS)
def test_the_widest_layer_cannot_overflow(core, target):
    arrays = trained(features="mad").arrays
    shapes = [(3, 76), (76, 76), (76, 3)]
    layers = [(np.full(shape, 0.9999, np.float32), np.full(shape[1], 127.99, np.float32)) for shape in shapes]
    model, run = judder.Model(replace(arrays, detector=Network(layers))), recording(fan(4000, unbalance=9))
    np.testing.assert_allclose(core(target).score(model, run)["score"], model.score(run).score, rtol=0.001)


@pytest.mark.parametrize("target", ARITHMETICS)
@given(FEATURES, st.integers(1, 7), sizes(-38, -12, 0, 12, 29), sizes(-38, -12, 0, 12, 29), st.integers(0))
def test_an_absurd_network_scores_safely(core, target, features, depth, weight_sizes, bias_sizes, seed):
    model = with_network(features, [5] * depth, weight_sizes, bias_sizes, seed)
    (score,) = core(target).score(model, recording(fan(model.window, unbalance=30)))["score"]
    assert 0 <= score <= np.float32(1e30)


@pytest.mark.parametrize("target", ARITHMETICS)
@pytest.mark.parametrize("features", ["spectrum", "mad"])
@pytest.mark.parametrize("detector", ["mahalanobis", "hbos"])
def test_a_sensor_of_any_sensitivity_scores_safely(core, target, features, detector):
    model = trained(speeds=(0, 0.6, 1), detector=detector, features=features)
    random, shape = np.random.default_rng(0), (12, 3, model.window)
    rails, spikes = random.choice([-32768, 32767], shape), np.where(random.random(shape) < 0.1, 32767, -32768)
    windows = np.concatenate([rails, spikes, np.zeros(shape), random.integers(-32768, 32768, shape)])
    for counts_per_g in (np.inf, 1e44, 1e20, 1e6, 1, 1e-6, 1e-20, 1e-38, np.nan):
        rows = core(target).rows(model.image(), windows, counts_per_g)
        assert len(rows) == len(windows)
        assert np.all((rows["score"] >= 0) & (rows["score"] <= np.float32(1e30)))
        assert counts_per_g > 1 or rows["alert"][11]


@pytest.mark.parametrize("features", ["spectrum", "mad"])
def test_an_upside_down_scale_changes_nothing(core, features):
    model, counts = trained(features=features), np.random.default_rng(0).integers(-99, 99, (3, 3, 256))
    assert core("native").output(model.image(), counts, -2048) == core("native").output(model.image(), counts, 2048)
