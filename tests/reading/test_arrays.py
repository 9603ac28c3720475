"""Arrays and frames are read as the same table in a file would be."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from judder.errors import JudderError
from judder.reading import converters, read, read_all, read_table, stream

G = np.random.default_rng(0).normal([0, 0, 1], 0.05, (400, 3))
SECONDS = np.arange(400) / 200
NAMED = {"az (m/s2)": G[:, 2] * 9.80665, "ax (m/s2)": G[:, 0] * 9.80665, "ay (m/s2)": G[:, 1] * 9.80665}


@pytest.mark.parametrize(
    "source", [G, G * 1000, pd.DataFrame(G), pl.DataFrame(G), pd.DataFrame(NAMED), pd.DataFrame(NAMED).to_records()]
)
def test_samples_with_a_given_rate(source):
    np.testing.assert_allclose(read(source, rate=200).samples, G)
    np.testing.assert_allclose(read_all([source], rate=200)[0].samples, G)
    np.testing.assert_allclose(np.vstack([part.samples for part in stream(source, rate=200, notes=[])]), G)


@pytest.mark.parametrize(
    "source",
    [
        np.column_stack([SECONDS, G]),
        pl.DataFrame({"time": SECONDS, **NAMED}),
        pd.DataFrame(NAMED, index=SECONDS),
        pd.DataFrame(NAMED, index=pd.to_timedelta(SECONDS, unit="s")),
        pd.DataFrame(NAMED, index=pd.date_range("2024-03-01", periods=400, freq="5ms", tz="Europe/Paris")),
        pd.DataFrame(G, index=pd.date_range("2024-03-01", periods=400, freq="5ms")),
    ],
)
def test_a_time_column_or_index_gives_the_rate(source):
    recording = read(source)
    assert recording.rate == pytest.approx(200, rel=1e-4)
    np.testing.assert_allclose(recording.samples, G)


def test_a_nan_starts_a_new_segment():
    samples = G.copy()
    samples[100, 1] = np.nan
    assert [len(segment.samples) for segment in read(samples, rate=200).segments] == [100, 299]


@pytest.mark.parametrize("source", [G[:, 2], pd.Series(G[:, 2]), pl.Series(G[:, 2])])
def test_one_axis(source):
    np.testing.assert_allclose(read(source, rate=200, units="g").samples, G[:, 2:])


@pytest.mark.parametrize("source", [G.T, G[None], G[:0]])
def test_other_shapes_are_refused(source):
    with pytest.raises(JudderError, match="a row for each sample"):
        read(source, rate=200)


@pytest.mark.parametrize("kind", [np.float64, np.float32, np.int16])
def test_an_array_of_many_parts_gives_what_its_text_gives(kind, monkeypatch, tmp_path):
    monkeypatch.setattr(converters, "CHUNK_ROWS", 64)
    table = np.c_[5 * np.r_[:200, 300:500], 1000 * G[:, ::-1]].astype(kind)
    if kind != np.int16:
        table[[150, 330], 2] = np.nan, 1e30
    frame = pl.DataFrame(table, schema=["time (ms)", "z", "y", "x"])
    frame.write_parquet(tmp_path / "a.parquet")
    frame.cast(pl.Float64).write_csv(tmp_path / "a.csv")
    expected = read(tmp_path / "a.csv")
    assert len(expected.segments) == (2 if kind == np.int16 else 4)
    for found in read(frame), read(tmp_path / "a.parquet"):
        assert [segment.start for segment in found.segments] == pytest.approx([s.start for s in expected.segments])
        assert np.array_equal(found.samples, expected.samples)
    assert read_table(tmp_path / "a.parquet").cast(pl.Float64).equals(read_table(tmp_path / "a.csv"))
