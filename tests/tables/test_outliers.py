from datetime import date, datetime, time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from sklearn.metrics import roc_auc_score

from judder.detectors.hbos import HBOS
from judder.errors import JudderError
from judder.reading import read_table
from judder.tables import outliers

pytestmark = pytest.mark.filterwarnings("error")
ROWS = 4000
T = np.arange(ROWS)


def noise(seed=0):
    return np.random.default_rng(seed).normal(size=ROWS)


def daily(seed=0):
    return 60 + 5 * np.sin(2 * np.pi * T / 1440) + 0.2 * noise(seed)


CLEAN = {
    "normal": noise,
    "skewed": lambda seed: np.exp(noise(seed) / 2),
    "coarse": lambda seed: np.round(0.6 * noise(seed)),
    "mostly zero": lambda seed: (noise(seed) - 1.3).clip(0),
    "two modes": lambda seed: noise(seed) + 30 * (noise(seed + 99) > 0.5),
    "sluggish": lambda seed: lfilter([1], [1, -0.95], noise(seed)),
    "wandering": lambda seed: noise(seed).cumsum(),
    "daily": daily,
    "on and off": lambda seed: noise(seed) + 40 * (T % 400 < 100),
    "alike": lambda seed: noise() + noise(seed + 1) / 10,
}


@pytest.mark.parametrize("shape", CLEAN)
@pytest.mark.parametrize("width", [1, 6])
@pytest.mark.parametrize("order", [{}, {"time": T}], ids=["unordered", "ordered"])
def test_clean_data_has_next_to_no_outliers(shape, width, order):
    assert outliers(order | {f"c{i}": CLEAN[shape](i) for i in range(width)}).outlier.mean() <= 0.002


@pytest.mark.parametrize("length", [1, 3, 5, 30, 300, 1200])
@pytest.mark.parametrize(("size", "cause"), [(10, "b high"), (-1000, "b low")])
def test_an_event_is_one_whole_episode(length, size, cause):
    event = (T >= 2000) & (2000 + length > T)
    found = outliers({"time": T, "a": daily(), "b": noise(1) + size * event, "c": noise(2)})
    assert found.outlier.tolist() == event.tolist()
    assert [(e.start, e.end, e.outliers, e.cause) for e in found.episodes] == [(2000, 1999 + length, length, cause)]
    assert found.contributions.sum(axis=1) == pytest.approx(found.score)


def test_an_offset_inside_the_usual_range_is_flagged_until_it_ends():
    event = (T >= 1000) & (T < 1200)
    assert outliers({"time": T, "t": daily() + 6 * event}).outlier.tolist() == event.tolist()


def test_a_common_error_code_is_flagged_without_an_order():
    broken = T % 25 == 0
    assert outliers({"a": np.where(broken, -999, daily())}).outlier.tolist() == broken.tolist()


def test_a_rare_state_is_flagged():
    found = outliers({"a": noise(), "state": np.where(T == 7, "fault", "ok"), "zero": np.where(T == 9, 1e6, 0)})
    assert found.cause.filter(found.outlier).to_list() == ["state rare", "zero high"]


@pytest.mark.parametrize("reference", [None, {"time": T, "t": daily(1)}], ids=["alone", "reference"])
@pytest.mark.parametrize("seed", range(2, 5))
def test_a_runaway_is_flagged_inside_the_usual_range(reference, seed):
    temperature = daily(seed) + np.expm1((T - 3800).clip(0) / 60)
    healthy = temperature[:3800]
    found = outliers({"time": T, "t": temperature}, reference=reference)
    first = found.outlier.argmax()
    assert first > 3800
    assert temperature[: first + 1].max() == healthy.max() < healthy.mean() + 3 * healthy.std()
    assert found.cause[int(first)] == "t rising"
    assert found.outlier[first + 40 :].all()
    assert not outliers({"time": T, "t": temperature}, reference=reference, past=False).outlier[: first + 1].any()


def test_a_slow_climb_out_of_a_daily_cycle_beats_three_sigma():
    temperature = daily() + (T - 3000).clip(0) / 35
    first = outliers({"time": T, "t": temperature}).outlier.argmax()
    assert 3000 < first < np.argmax(temperature > temperature[:3000].mean() + 3 * temperature[:3000].std())


@pytest.mark.parametrize("shuffle", [T[::-1], np.random.default_rng(0).permutation(T)], ids=["newest first", "random"])
def test_time_gives_the_order_and_rows_stay_in_place(shuffle):
    table = pl.DataFrame({"time": T, "t": daily() + 4 * (T == 1080)})
    assert outliers(table[shuffle]).score.tolist() == outliers(table).score[shuffle].tolist()
    assert outliers(table[shuffle]).episodes[0].start == 1080


def test_the_past_starts_afresh_after_a_pause():
    kept = (T < 1800) | (T >= 2500)
    assert not outliers({"time": T[kept], "t": daily()[kept]}).outlier.any()
    assert outliers({"time": T[: kept.sum()], "t": daily()[kept]}).outlier.any()


def test_units_change_nothing():
    celsius = np.round(daily() + 9 * (T // 50 == 30), 1)
    assert outliers({"time": T, "t": celsius * 1.8 + 32}).score == pytest.approx(
        outliers({"time": T, "t": celsius}).score, abs=1e-6
    )


def test_without_an_order_the_scores_are_those_of_hbos():
    X = np.column_stack([noise(), np.exp(noise(1))])
    assert outliers(X).score == pytest.approx(HBOS().fit(X).decision_function(X))


def test_groups_are_scored_apart():
    table = {"n": T // 2, "mote": T % 2, "t": np.where(T == 100, 50, noise() + 50 * (T % 2))}
    found = outliers(table, by="mote")
    assert [(e.group, e.start, e.first_row) for e in found.episodes] == [(0, 50, 100)]
    assert not outliers(table).outlier.any()
    assert "--by mote" in outliers(table).notes[-1]


def test_a_reference_shows_a_table_that_is_wrong_throughout():
    healthy = {"mote": T % 2, "t": noise() + 50 * (T % 2)}
    found = outliers({"mote": T % 3, "t": 50 + noise(1)}, by="mote", reference=healthy)
    assert found.outlier.tolist() == (T % 3 == 0).tolist()
    assert "has no mote 2" in found.notes[-1]
    assert outliers({"t": [0, 20]}, reference={"t": noise()}).outlier.tolist() == [False, True]


def test_columns_that_are_no_readings_are_left_out():
    readings = {"response_time": noise(), "Id": noise(1), "rpm": np.round(noise(2)), "state": np.where(T % 3, "a", "b")}
    others = {
        "when": ([datetime(2024, 1, 1) + timedelta(seconds=int(i)) for i in T], "time"),
        "Time (s)": (T / 10, "time"),
        "x": (T + 5, "counter"),
        "deviceId": (T % 3, "ID"),
        "ticket": ([f"T{i}" for i in T], "ID or free text"),
        "is_anomaly": (T % 2, "label"),
        "spare": ([None] * ROWS, "empty"),
    }
    table = readings | {name: cells for name, (cells, _) in others.items()}
    for frame in (pl.DataFrame(table), pd.DataFrame(table)):
        found = outliers(frame)
        assert found.columns == list(readings)
        assert found.left_out == {name: reason for name, (_, reason) in others.items()}
        assert found.order.name == "when"
    assert outliers(table, columns="RPM,1-2,x", exclude=[2]).columns == ["response_time", "rpm", "x"]


def test_a_date_and_a_time_of_day_are_read_together():
    table = {"day": [date(2024, 1, 1), date(2024, 1, 2)], "at": [time(23), time(1)], "t": [1, 2]}
    assert outliers(table).order.to_list() == [datetime(2024, 1, 1, 23), datetime(2024, 1, 2, 1)]


def test_times_that_cannot_be_read_leave_the_rows_in_order():
    [episode] = outliers({"time": [f"T+{i}" for i in T], "t": daily() + 4 * (T == 1080)}).episodes
    assert episode.start == "T+1080"


def test_letter_case_makes_no_new_category():
    assert outliers({"state": ["OK", "ok", "Ok", "off"]}).score == pytest.approx([0, 0, 0, np.log(3)])


def test_missing_cells_are_counted_and_hide_nothing():
    found = outliers({"time": T, "t": np.where(T % 7 == 0, np.nan, daily() + 4 * (T == 1080))})
    assert np.flatnonzero(found.outlier).tolist() == [1080]
    assert "missing in 572 of 4,000" in found.notes[-1]


@given(
    values=st.lists(st.none() | st.floats() | st.sampled_from([0.0, 1.0]), min_size=1, max_size=30),
    repeats=st.sampled_from([1, 7, 60]),
    spread=st.sampled_from([np.repeat, np.tile]),
)
def test_any_column_gets_finite_scores(values, repeats, spread):
    column = spread(np.array([*values, 0], dtype=float), repeats)
    found = outliers({"time": np.arange(len(column)), "a": column}, columns="a")
    assert np.isfinite(found.score).all()
    assert found.outlier.tolist() == (found.score > found.cutoff).tolist()
    assert sum(episode.outliers for episode in found.episodes) == found.outlier.sum()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"columns": "nope"}, "no column 'nope'"),
        ({"exclude": "a,b"}, "no column is left"),
        ({"order": "b"}, "neither times nor numbers"),
        ({"top": 1, "threshold": 1}, "only one"),
        ({"top": -1}, "0 or more"),
        ({"threshold": float("nan")}, "not a score"),
        ({"reference": {"a": [1.0]}}, "the reference: has no column 'b'"),
        ({"reference": {"a": ["x"], "b": ["x"]}}, "numbers in one table and text in the other"),
        ({"reference": {"a": []}}, "no rows"),
    ],
)
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(JudderError, match=cause):
        outliers({"a": [1.0, 5, 2], "b": ["x", "y", "x"]}, **options)


def test_accuracy_on_the_goldstein_tables(data):
    aucs = []
    for name in ["breast-cancer", "pen-global", "pen-local", "annthyroid", "satellite"]:
        table = read_table(data / "tables" / f"{name}.csv")
        X = table[:, :-1].to_numpy()
        scores = outliers(table, exclude=[table.width]).score, HBOS().fit(X).decision_function(X)
        aucs.append([roc_auc_score(table[:, -1] == "o", score) for score in scores])
    assert np.mean(aucs, axis=0).min() >= 0.84


def test_accuracy_on_the_motes(data):
    found = outliers(data / "tables" / "wsn-single-hop.csv", by="mote_id")
    truth = found.table["label"].to_numpy() == 1
    assert "label" not in found.columns
    for mote in (1, 4):
        rows = found.table["mote_id"].to_numpy() == mote
        assert roc_auc_score(truth[rows], found.score[rows]) >= 0.99
    assert found.outlier[truth].mean() > 0.95
    assert found.outlier[~truth].mean() < 0.015


def test_three_far_values_among_thirteen_are_flagged():
    values = np.array([12, 11, 10, 9, 8, 10, 11, 14, 17, 20, 50, 60, 70])
    for sign in (1, -1):
        assert outliers({"a": sign * values}).outlier.tolist() == (values >= 50).tolist()


@pytest.mark.parametrize("seed", range(8))
def test_one_wild_reading_is_not_lost_among_many_columns(seed):
    X = np.random.default_rng(seed).normal(size=(ROWS, 12))
    X[7, 3] = 8
    found = outliers(X)
    assert found.cause[7] == "column_4 high"
    assert found.outlier.sum() <= 4
    assert found.outlier.tolist() == (found.score > found.cutoff).tolist()


def test_a_short_random_walk_has_no_events():
    walks = np.random.default_rng(0).normal(size=(100, 200)).cumsum(axis=1)
    assert max(outliers({"time": T[:200], "a": walk}).outlier.mean() for walk in walks) <= 0.02


def test_a_date_split_into_columns_gives_the_order():
    hours = pd.date_range("2023-12-25", periods=ROWS, freq="h")
    table = {unit: np.array(getattr(hours, unit)) for unit in ("year", "month", "day", "hour")}
    found = outliers(table | {"t": daily() + 4 * (T == 1080)})
    assert (found.columns, [episode.start for episode in found.episodes]) == (["t"], [hours[1080]])


def test_a_clock_that_goes_round_leaves_the_rows_in_order():
    assert np.flatnonzero(outliers({"hour": T % 24, "t": daily() + 4 * (T == 1090)}).outlier).tolist() == [1090]


def test_frames_keep_their_own_clock():
    hours, t = pd.date_range("2024", periods=ROWS, freq="h"), daily() + 4 * (T == 1080)
    zoned = pd.DataFrame({"t": t}, index=hours.tz_localize("Asia/Tokyo"))
    text = pd.DataFrame({"time": hours.astype(str), "t": t}).sample(frac=1, random_state=0)
    for frame in (zoned, text, pl.LazyFrame({"time": hours.to_numpy(), "t": t})):
        assert [episode.start for episode in outliers(frame).episodes] == [hours[1080]]


def test_a_long_table_is_told_of_by():
    table = {"time": T // 2, "what": np.where(T % 2, "heat", "damp"), "Value (%)": noise()}
    assert "--by what" in outliers(table, columns="what,value").notes[-1]
    with pytest.raises(JudderError, match="no two rows share"):
        outliers(table, by="value")


def test_columns_in_a_dict():
    detector = HBOS().fit({"a": noise(), "b": noise(1) + 50})
    assert detector.decision_function({"b": [50], "a": [0]}) == detector.decision_function([[0, 50]])
    for ragged in (outliers, HBOS().fit):
        with pytest.raises(JudderError, match="different lengths"):
            ragged({"a": [1, 2], "b": [1]})


@pytest.mark.parametrize("skew", [0.01, 1, 9])
def test_many_rows_score_as_few_do_and_the_input_is_left_alone(skew):
    X = np.exp(skew * np.column_stack([noise(), noise(1)])) * [1, -1]
    rows = np.vstack([X, -X, [[np.nan, np.inf], [-np.inf, 0]]])
    detector = HBOS().fit(X)
    few = np.concatenate([detector.decision_function(part) for part in np.array_split(rows, 10)])
    assert detector.decision_function(rows).tolist() == few.tolist()
    assert X.tolist() == rows[:ROWS].tolist()
