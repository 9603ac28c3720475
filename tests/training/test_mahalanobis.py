import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.covariance import EmpiricalCovariance

from judder import JudderError, Mahalanobis


@given(st.integers(0, 999), st.integers(1, 8), st.floats(-6, 6))
def test_it_is_the_textbook_squared_distance_in_any_units(seed, columns, decades):
    random = np.random.default_rng(seed)
    X, fresh = (random.normal(size=(2, 200, columns)) @ (np.eye(columns) + 0.3) + 50) * 10**decades
    np.testing.assert_allclose(
        Mahalanobis().fit(X).decision_function(fresh), EmpiricalCovariance().fit(X).mahalanobis(fresh), 1e-6
    )


@pytest.mark.parametrize("level", [0, 0.01])
def test_a_dead_column_is_harmless_until_it_changes(level):
    X = np.c_[np.random.default_rng(0).normal(0.01, 0.001, (200, 2)), np.full(200, level)]
    fitted = Mahalanobis().fit(X)
    assert fitted.decision_function(X).max() < 20
    assert 100 < fitted.decision_function([[0.01, 0.01, level + 0.002]])[0] < 1e6


def test_a_long_table_is_scored_as_one():
    X = np.random.default_rng(0).normal(50, [1, 2], (10_000, 2)).cumsum(axis=1)
    np.testing.assert_allclose(Mahalanobis().fit(X).decision_function(X), EmpiricalCovariance().fit(X).mahalanobis(X))


def test_collinear_columns_forgive_rounding_but_not_parting():
    x = np.random.default_rng(0).normal(0.01, 0.001, 200)
    rounded, parted = Mahalanobis().fit(np.c_[x, 2 * x]).decision_function([[0.01, 0.020001], [0.01, 0.021]])
    assert rounded < 1 < 100 < parted


def test_one_step_of_a_column_that_barely_varies_is_no_outrage():
    X = np.c_[np.random.default_rng(0).normal(size=1000), np.r_[np.full(999, 0.003), 0.004]]
    one_step, ten_steps = Mahalanobis().fit(X).decision_function([[0, 0.004], [0, 0.013]])
    assert one_step < 5 < 100 < ten_steps


@pytest.mark.parametrize("X", [[[1.0, 2.0]], [1.0, 2.0], [[1.0], [np.nan]], [["a"], ["b"]]])
def test_bad_input_is_refused(X):
    with pytest.raises(JudderError):
        Mahalanobis().fit(X)
