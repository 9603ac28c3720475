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
    "random walk": lambda seed: noise(seed).cumsum(),
    "daily": daily,
    "on and off": lambda seed: noise(seed) + 40 * (T % 400 < 100),
    "short cycles": lambda seed: noise(seed) + 40 * (T % 80 < 20),
    "warming": lambda seed: noise(seed) + T / 100,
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


@pytest.mark.parametrize("seed", range(3))
def test_one_offset_in_a_short_drifting_table_is_no_routine(seed):
    event = (T[:100] >= 40) & (T[:100] < 70)
    found = outliers({"time": T[:100], "t": CLEAN["sluggish"](seed)[:100] + 40 * event})
    assert found.outlier.tolist() == event.tolist()


def test_a_common_error_code_is_flagged_without_an_order():
    broken = T % 25 == 0
    assert outliers({"a": np.where(broken, -999, daily())}).outlier.tolist() == broken.tolist()


def test_many_wild_readings_of_different_sizes_are_all_flagged():
    wild = T % 50 == 0
    assert outliers({"a": noise() + wild * (20 + T / 100)}).outlier.tolist() == wild.tolist()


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
    table = {"n": T // 2, "mote": T % 2, "t": np.where(T == 100, 50, noise().clip(-3, 3) + 50 * (T % 2))}
    found = outliers(table)
    assert [(e.group, e.start, e.first_row) for e in found.episodes] == [(0, 50, 100)]
    assert "each mote is scored apart: 0 and 1; --by none" in found.notes[-1]
    assert outliers(table, by="mote").score.tolist() == found.score.tolist()
    assert outliers(table, by="none").by is None


DRAWS = np.random.default_rng(0).integers(0, 120, ROWS)


@pytest.mark.parametrize(
    ("columns", "by"),
    [
        ({"time": T // 4, "where": np.array(list("NESW"))[T % 4], "side": T % 2}, "where"),
        ({"time": T % 1000, "x": T // 1000}, "x"),
        ({"time": T // 3, "x": T % 3 + 0.0}, "x"),
        ({"time": T, "deviceId": DRAWS % 3}, "deviceId"),
        ({"time": T, "Sensor name": np.where(T < 900, "old", "new")}, "Sensor name"),
        ({"node": T % 5}, "node"),
        ({"time": T, "state": np.where(DRAWS % 2, "idle", "busy")}, None),
        ({"time": T, "weekday": T % 7}, None),
        ({"time": T, "batch_id": T // 500, "status_id": DRAWS % 3, "device_state": T % 2}, None),
        ({"time": T, "machine": np.where(T % 400 < 100, "stopped", "running"), "sensor": DRAWS % 2}, None),
        ({"time": T // 2, "humidity": DRAWS, "shift": T // 480 % 3, "kind": DRAWS % 3}, None),
        ({"time": T // 2, "label": T % 2}, None),
        ({"date": T // 24, "hour": T % 24}, None),
        ({"species": np.array(["a", "b", "c"])[T * 3 // ROWS], "class": T % 2}, None),
        ({"device_id": T // 2}, None),
    ],
    ids=lambda value: ",".join(value) if isinstance(value, dict) else value,
)
def test_devices_are_kept_apart_and_categories_are_not(columns, by):
    assert outliers(columns | {"level": noise()}, past=False).by == by


def test_one_devices_numbers_are_readings_where_another_logs_words():
    states = np.where(T % 2, np.where(T % 3, "idle", "spin"), (daily() + 40 * (T == 1080)).round(2).astype(str))
    found = outliers({"time": T, "entity_id": np.where(T % 2, "stage", "heat"), "state": states})
    assert [(e.group, e.start, e.cause) for e in found.episodes] == [("heat", 1080, "state high")]


def test_a_new_reading_is_judged_against_its_own_device_in_the_reference():
    healthy = {"mote": T % 2, "t": noise() + 50 * (T % 2)}
    assert outliers({"mote": [0, 1], "t": [50, 50]}, reference=healthy).outlier.tolist() == [True, False]


@pytest.mark.parametrize("seed", [1, 10, 17])
def test_wide_noise_with_a_time_column_has_next_to_no_outliers(seed):
    table = pl.DataFrame(np.random.default_rng(seed).normal(size=(100, 1000))).with_columns(time=T[:100])
    assert outliers(table).outlier.sum() <= 1


def test_slow_dips_are_flagged_well_before_their_lowest_point():
    dips = sum(12 * np.exp(-(((T - middle) / 60) ** 2)) for middle in (700, 2000, 3100))
    found = outliers({"time": T, "t": lfilter([0.45], [1, -0.9], noise()) - dips})
    assert found.outlier[dips > 8].all()
    assert not found.outlier[dips < 1].any()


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
        "orderId": (T % 3, "ID"),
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
    found = outliers(data / "tables" / "wsn-single-hop.csv")
    truth = found.table["label"].to_numpy() == 1
    assert found.by == "mote_id"
    assert "label" not in found.columns
    for mote in (1, 4):
        rows = found.table["mote_id"].to_numpy() == mote
        assert roc_auc_score(truth[rows], found.score[rows]) >= 0.99
    assert found.outlier[truth].mean() > 0.95
    assert found.outlier[~truth].mean() < 0.005


def test_more_of_a_machines_failures_are_flagged_than_by_three_sigma(data):
    found = outliers(data / "tables" / "machine-temperature.csv")
    starts = np.array(["2013-12-10T06:25", "2013-12-15T17:50", "2014-01-27T14:20", "2014-02-07T14:55"], "datetime64[m]")
    minutes = (found.order.to_numpy()[:, None] - starts) / np.timedelta64(1, "m")
    failing, values = ((minutes >= 0) & (minutes <= 2830)).any(axis=1), found.table["value"].to_numpy()
    assert found.outlier[failing].sum() > (np.abs(values - values.mean()) > 3 * values.std())[failing].sum() == 458
    assert found.outlier[~failing].mean() < 0.01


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


@pytest.mark.parametrize("seed", [7, 14, 49])
def test_a_long_random_walk_is_not_taken_for_a_cycle_with_an_event(seed):
    walk = np.random.default_rng(seed).normal(size=3000).cumsum()
    assert outliers({"time": T[:3000], "a": walk}).outlier.mean() <= 0.005


def test_among_many_drifting_columns_only_a_real_event_is_flagged():
    X = lfilter([1], [1, -0.95], np.random.default_rng(2).normal(size=(300, 200)), axis=0)[200:]
    assert outliers(pl.DataFrame(X).with_columns(time=T[:100])).outlier.sum() <= 1
    X[40:55, 7] += 100
    flagged = outliers(pl.DataFrame(X).with_columns(time=T[:100])).outlier
    assert flagged[40:55].all()
    assert flagged.sum() <= 16


def test_the_end_of_a_long_tail_is_no_cluster_of_faults():
    assert outliers(np.random.default_rng(7).lognormal(size=(60, 4))).outlier.sum() <= 1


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


def test_a_column_that_is_asked_for_is_scored_and_makes_no_groups():
    table = {"time": T // 2, "what": np.where(T % 2, "heat", "damp"), "Value (%)": noise()}
    assert (outliers(table).by, outliers(table, columns="what,value").by) == ("what", None)
    assert "--by batch_id scores each apart" in outliers({"batch_id": T // 500, "v": noise()}).notes[-1]
    with pytest.raises(JudderError, match="no two rows share"):
        outliers(table, by="value")


def test_columns_in_a_dict():
    detector = HBOS().fit({"a": noise(), "b": noise(1) + 50})
    assert detector.decision_function({"b": [50], "a": [0]}) == detector.decision_function([[0, 50]])
    for ragged in (outliers, HBOS().fit):
        with pytest.raises(JudderError, match="different lengths"):
            ragged({"a": [1, 2], "b": [1]})
