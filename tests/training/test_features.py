import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import median_abs_deviation

from judder.pipeline.features import Quantisation, measure, plan_spectrum
from judder.pipeline.windows import cut
from judder.reading import Segment
from judder.training.window_length import choose_window


@given(st.integers(16, 300), st.integers(1, 3), st.integers(0, 99))
def test_mad_features_equal_scipys(window, axes, seed):
    windows = np.random.default_rng(seed).standard_t(2, (5, axes, window))
    np.testing.assert_allclose(
        measure(windows, None, 200).features, median_abs_deviation(windows, axis=2, scale="normal"), 1e-12
    )


@given(st.integers(16, 3000), st.floats(50, 12_000))
def test_bands_cover_the_spectrum_and_add_up_to_the_variance(window, rate):
    plan = plan_spectrum(window, rate, Quantisation(0, 1e-3))
    assert (plan.edges[0], plan.edges[-1]) == (1, plan.size // 2)
    assert np.diff(plan.edges).min() >= 2
    assert (plan.frames - 1) * plan.hop + len(plan.taper) in range(window - plan.frames + 1, window + 1)
    noise = np.random.default_rng(0).normal(0, 2, (40_000 // window, 1, window))
    assert np.exp(measure(noise, plan, rate).features[:, 1:]).sum(axis=1).mean() == pytest.approx(4, rel=0.2)


@given(st.sampled_from([(200, 256), (1000, 512), (3200, 1024)]), st.floats(0.04, 0.3), st.floats(0.01, 2))
def test_velocity_is_the_rms_of_the_liveliest_axis_from_ten_hertz(setting, share_of_rate, g):
    rate, window = setting
    hertz, time = 15 + share_of_rate * rate, np.arange(window) / rate
    sway = g / 50 * np.sin(2 * np.pi * 2 * time)
    samples = np.array([[1], [0.5]]) * g * np.sin(2 * np.pi * hertz * time) + sway
    velocity = measure(samples[None], plan_spectrum(window, rate, Quantisation(0, g)), rate).velocity
    assert velocity == pytest.approx(9806.65 * g / (2 * np.pi * hertz) / 2**0.5, rel=0.04)


@pytest.mark.parametrize(
    ("rate", "lengths", "window"),
    [
        (50, [30_000], 256),
        (200, [200] * 500, 200),
        (200, [500] * 500, 250),
        (200, [200] * 500 + [37], 200),
        (400, [10_000], 64),
        (1000, [300_000], 512),
        (12_000, [1_000_000], 1024),
        (12_000, [60_000], 256),
    ],
)
def test_the_window_suits_the_rate_and_the_files(rate, lengths, window):
    assert choose_window(rate, lengths) == window


@given(st.lists(st.tuples(st.integers(1, 100), st.booleans()), min_size=1, max_size=12))
def test_windows_join_the_chunks_of_a_file_but_never_span_a_gap(pieces):
    segments, runs, position = [], [], 0
    for length, continues in pieces:
        continues = continues and bool(segments)
        position += 0 if continues else 1000
        segments.append(Segment("a", position / 10, np.arange(position, position + length)[:, None] * 1.0, continues))
        runs += [runs.pop() + length if continues else length]
        position += length
    batches = list(cut(segments, 16, 10))
    assert sum(len(batch.times) for batch in batches) == sum(run // 16 for run in runs)
    for batch in batches:
        np.testing.assert_allclose(batch.samples[:, 0], 10 * batch.times[:, None] + np.arange(16))
