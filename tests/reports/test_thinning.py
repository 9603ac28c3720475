import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from judder.naming import short_names
from judder.reports.thinning import GRIDS, SPANS_MAX, distinct_markers, envelope, merged_spans

seeds = st.integers(0, 1000)


@given(seeds, st.integers(1, 5000), st.integers(2, 200))
def test_an_envelope_keeps_every_peak_nearby(seed, count, most):
    random = np.random.default_rng(seed)
    values = np.where(random.random(count) < 0.1, np.nan, random.standard_cauchy(count))
    kept = envelope(values, most)
    assert len(kept) <= most + 2
    near = np.abs(np.arange(count)[:, None] - kept) <= count / (most // 2)
    assert (np.isnan(values) | (near & (values[kept] >= values[:, None])).any(axis=1)).all()
    assert (np.isnan(values) | (near & (values[kept] <= values[:, None])).any(axis=1)).all()


@given(seeds, st.integers(1, 20_000))
def test_every_point_lies_under_a_marker(seed, count):
    x, y = np.random.default_rng(seed).normal(size=(2, count))
    kept = distinct_markers(x, y, y)
    across, up = GRIDS[-1]
    assert len(kept) <= across * up
    for point in np.argsort(-np.hypot(x, y))[:100]:
        assert ((abs(x[kept] - x[point]) <= np.ptp(x) / across) & (abs(y[kept] - y[point]) <= np.ptp(y) / up)).any()


@given(seeds, st.integers(1, 3000))
def test_merged_spans_cover_them_all(seed, count):
    random = np.random.default_rng(seed)
    starts = random.uniform(0, 1e4, count)
    ends = starts + random.exponential(1, count)
    first, last = merged_spans(starts, ends)
    assert len(first) <= SPANS_MAX
    assert (last[np.searchsorted(first, starts, "right") - 1] >= ends).all()


def test_short_names_tell_paths_apart():
    assert short_names(["a/x.csv", "a/y.csv"]) == ["x.csv", "y.csv"]
    assert short_names(["a/x", "b/x", "b/x"]) == ["a/x", "b/x", "b/x (2)"]
