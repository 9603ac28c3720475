import math
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from judder.detectors.hbos import HBOS
from judder.detectors.hbos_curves import evaluate_curves
from judder.errors import JudderError

pytestmark = pytest.mark.filterwarnings("error")
VARIANTS = [{}, {"equal_width": True}, {"smooth": True}]
each_variant = pytest.mark.parametrize("options", VARIANTS, ids=str)
whole_numbers = st.lists(st.integers(-20, 20) | st.integers(-10_000, 10_000), min_size=1, max_size=200)


def scores(X, **options):
    return HBOS(**options).fit(X).decision_function(X)


@pytest.mark.parametrize("make", [list, np.array, pd.Series, pd.Categorical, pl.Series, pd.DataFrame, pl.DataFrame])
def test_categories_score_by_frequency(make):
    assert scores(make(list("ABAAB"))) == pytest.approx([0, math.log(1.5), 0, 0, math.log(1.5)])


def test_the_sparse_values_score_highest():
    values = np.array([12, 11, 10, 9, 8, 10, 11, 14, 17, 20, 50, 60, 70])
    assert scores(values)[values >= 50].min() > scores(values)[values <= 17].max()


def test_heights_are_count_over_width():
    # The bins meet at 3.5; the outer ones extend as far past their values as they do inside.
    assert scores([1, 2, 3, 4, 8, 12], bins=2) == pytest.approx([0] * 3 + [math.log(9 / 3)] * 3)
    assert scores([0, 1, 2, 10], bins=2, equal_width=True) == pytest.approx([0, 0, 0, math.log(3)])


def test_there_are_root_n_bins_of_equal_count():
    _, counts = np.unique(scores(np.random.default_rng(0).random(10_000)), return_counts=True)
    assert counts.tolist() == [100] * 100


@each_variant
@given(values=whole_numbers, scale=st.sampled_from([1e-9, 0.1, 1.8, 1e9]), offset=st.sampled_from([0, 32]))
def test_units_change_nothing(options, values, scale, offset):
    values = np.array(values)
    assert scores((values + offset) * scale, **options) == pytest.approx(scores(values, **options), abs=1e-6, rel=1e-6)


@each_variant
@given(values=st.lists(st.floats(), min_size=1, max_size=60), others=st.lists(st.floats(), max_size=5))
def test_any_floats_get_finite_scores_and_equal_ones_equal(options, values, others):
    found = HBOS(**options).fit(values).decision_function(values + others + values)
    assert np.isfinite(found).all()
    assert (found >= -1e-9).all()
    assert found[: len(values)].tolist() == found[-len(values) :].tolist()


@each_variant
@given(values=whole_numbers)
def test_the_score_keeps_growing_beyond_the_range(options, values):
    detector, beyond = HBOS(**options).fit(values), np.array([0, 0.1, 1, 100, 1e6, 1e12])
    assert (np.diff(detector.decision_function(max(values) + 10_000 * beyond)) > 0).all()
    assert (np.diff(detector.decision_function(min(values) - 10_000 * beyond)) > 0).all()


@each_variant
@pytest.mark.parametrize("column", [0, 11])
def test_one_wild_column_of_twelve_outscores_every_row(options, column):
    X = np.random.default_rng(0).normal(size=(1000, 12))
    X[:, 11] = 0
    detector, row = HBOS(**options).fit(X), np.zeros(12)
    row[column] = 1e6
    assert detector.decision_function(row) > 10 * detector.decision_function(X).max()
    assert detector.contributions(row).argmax() == column


def test_neither_a_wild_reading_nor_a_gap_makes_ordinary_values_rare():
    values = np.random.default_rng(0).normal(size=2000)
    values[:710] += 1000
    values[0] = 1e6
    found = scores(values)
    assert found[0] > 100
    assert found[1:].max() < 8


SHAPES = {
    "skewed": np.exp,
    "nearly constant": lambda x: np.exp(x / 100),
    "long tail below": lambda x: -np.exp(9 * x),
    "long tail above": lambda x: np.exp(9 * x),
    "coarse": np.round,
    "two modes": lambda x: x + 50 * (x > 0),
    "half zeros": lambda x: x.clip(0),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("bins", [None, 30])
def test_a_large_batch_scores_exactly_as_small_ones_and_the_input_is_left_alone(shape, bins):
    X = SHAPES[shape](np.random.default_rng(0).normal(size=(60_000, 2)))
    before = X.copy()
    detector = HBOS(bins).fit(X)
    assert np.array_equal(X, before)
    X[:6, 0] = np.nan, np.inf, -np.inf, 1e300, 25, -25
    X[-1000:] *= -1
    pieces = [detector.decision_function(piece) for piece in np.split(X, 40)]
    assert np.array_equal(detector.decision_function(X), np.concatenate(pieces))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_with_missing_cells_and_new_labels(frame):
    detector = HBOS().fit(frame({"t": [1.0, 2, 2, None, 9], "mode": ["a", "a", None, "a", "b"], "none": [None] * 5}))
    parts = detector.contributions(frame({"mode": ["b", "new", None], "none": ["x"] * 3, "t": [None, 2.0, 9]}))
    assert parts[0].tolist() == pytest.approx([0, math.log(3), 0])
    assert parts[1, 1] > parts[0, 1]
    assert parts[2, 0] > parts[1, 0]
    assert parts[2, 1] == 0


def test_mixed_rows_keep_their_numbers():
    detector = HBOS().fit([[1, "a"], [2, "a"], [3, "b"], [None, "a"]])
    assert detector.decision_function([2.1, "a"]) < 1 < detector.decision_function([99, "a"])


@given(values=whole_numbers, bins=st.integers(2, 12), equal_width=st.booleans())
def test_curves_alone_give_the_smooth_score(values, bins, equal_width):
    detector = HBOS(bins, equal_width, smooth=True).fit(values)
    [(knots, heights)] = detector.curves()
    assert 2 <= len(knots) <= bins + 4
    assert (np.diff(knots.astype(np.float32)) > 0).all()
    x = np.linspace(knots[0], knots[-1], 99)
    assert detector.decision_function(x) == pytest.approx(np.interp(x, knots, heights))
    further = 2 * knots[-1] - knots[-2]
    assert evaluate_curves(detector.curves(), [[further]]) == pytest.approx(2 * heights[-1] - heights[-2])


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda: HBOS(bins=1), "2 or more"),
        (lambda: HBOS().fit([]), "empty"),
        (lambda: HBOS().fit([[1], [1, 2]]), "different lengths"),
        (lambda: HBOS().decision_function([1]), "call fit"),
        (lambda: HBOS().fit([1, 2]).curves(), "smooth=True"),
        (lambda: HBOS().fit([1, 2]).decision_function(["a"]), "holds text"),
        (lambda: HBOS().fit([[1, 2]]).decision_function([[1, 2, 3]]), "2 columns, not 3"),
        (lambda: HBOS().fit(pl.DataFrame({"a": [1]})).decision_function(pl.DataFrame({"b": [1]})), "'a'"),
    ],
)
def test_misuse_names_its_cause(misuse, cause):
    with pytest.raises(JudderError, match=cause):
        misuse()


def test_only_numpy_is_imported():
    script = "import sys, judder.detectors.hbos; print(*{'pandas', 'polars', 'scipy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
