"""Recordings that are too long to hold, with the bounds lowered so that an hour stands for a week."""

import tracemalloc

import numpy as np
import pytest

import judder
from judder.comparing import compare
from judder.exploring import explore
from judder.reading import Recording, Segment, sources
from judder.reports import exploration_report, training_report
from judder.training import excerpts
from support.machines import fan, recording, save

HOUR = 720_000  # samples
BOUND = 100_000


@pytest.fixture(autouse=True)
def low_bound(monkeypatch):
    monkeypatch.setattr(excerpts, "SAMPLES_MAX", BOUND)
    monkeypatch.setattr(sources, "CHUNK_BYTES", 2**19)


def warmed(samples, gain):
    return samples.mean(axis=0) + (samples - samples.mean(axis=0)) * np.reshape(gain, (-1, 1))


def alerts(model, samples):
    return model.score(recording(samples)).alert.any()


def test_a_rare_state_and_the_extremes_of_drift_are_learned(tmp_path):
    time = np.arange(HOUR) / HOUR
    samples = fan(HOUR, speed=np.where(abs(time - 0.3) < 0.01, 0.7, 1))
    model = judder.train(recording(warmed(samples, 1.6 ** np.sin(2 * np.pi * (time - 0.3)))))
    for machine in (fan(8000, speed=0.7, seed=1), warmed(fan(8000, seed=1), 1.6), warmed(fan(8000, seed=1), 1 / 1.6)):
        assert not alerts(model, machine)
    assert alerts(model, fan(8000, unbalance=2, seed=1))
    assert (model.assessment.seconds_read, model.assessment.false_alerts) == (3600, 0)
    training_report(model, tmp_path / "t.html")
    assert 0.9 * BOUND < model.assessment.seconds * 200 <= BOUND
    assert f"Read 60.0 min, and kept the {model.assessment.seconds / 60:.1f} min that differ most" in (
        tmp_path / "t.html"
    ).read_text("utf-8")


def test_knocks_are_not_favoured():
    samples = fan(HOUR)
    for start in range(3000, HOUR, 64_000):  # in a tenth of the stretches
        samples[start : start + 100] += np.sin(np.arange(100))[:, None]
    [kept] = excerpts.read_excerpts([recording(samples)], None)
    assert np.count_nonzero(kept.samples[:, 0] > 0.5) < 0.5 * np.count_nonzero(samples[:, 0] > 0.5)


def test_a_short_recording_of_another_state_outlasts_many_that_are_alike():
    alike = [recording(part, name=f"{number}") for number, part in enumerate(np.split(fan(HOUR // 2), 90))]
    model = judder.train([recording(fan(4000, speed=0), name="off"), *alike])
    assert model.assessment.modes[0].stopped
    assert model.assessment.seconds_read == 1820
    assert model.assessment.seconds <= BOUND / 200


def test_snapshots_are_kept_in_one_piece_and_at_their_own_times():
    parts = np.split(fan(300_000), 1500)
    snapshots = Recording("pump", 200, "g", ("x", "y", "z"), [Segment("a", 60 * i, p) for i, p in enumerate(parts)], [])
    [kept] = excerpts.read_excerpts([snapshots], None)
    assert 0.9 * BOUND < len(kept.samples) <= BOUND
    assert all(np.array_equal(segment.samples, parts[round(segment.start / 60)]) for segment in kept.segments)


def test_a_file_that_fits_is_read_as_it_is(tmp_path):
    lines = save(tmp_path / "a.csv", fan(BOUND)).read_text().splitlines(keepends=True)
    (tmp_path / "a.csv").write_text("".join(lines[:50_001] + lines[50_400:]))
    [kept], read = excerpts.read_excerpts([tmp_path / "a.csv"], None), judder.read(tmp_path / "a.csv")
    assert (type(kept), kept.layout, kept.notes) == (Recording, read.layout, read.notes)
    assert [(s.start, len(s.samples)) for s in kept.segments] == [(s.start, len(s.samples)) for s in read.segments]
    assert np.array_equal(kept.samples, read.samples)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Two hours of each, as copies of one file."""
    root = tmp_path_factory.mktemp("long")
    for name, unbalance in (("healthy", 0), ("faulty", 2)):
        text = save(root / name / "0.csv", fan(51_200, unbalance=unbalance)).read_bytes()
        for number in range(1, 28):
            (root / name / f"{number}.csv").write_bytes(text)
    return root / "healthy", root / "faulty"


def test_files_stream_and_a_faulty_one_is_scored_in_full(folders):
    judder.train(recording(fan(8000)))  # so that imports are not counted
    tracemalloc.start()
    found = judder.train(folders[0], faulty=folders[1]).assessment
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 28 * 51_200 * 3 * 8  # the bytes of one recording's samples
    assert (found.seconds_read, len(found.faulty_scores)) == (28 * 256, 28 * 200)


def test_a_comparison_still_says_how_much_was_read(monkeypatch):
    monkeypatch.setattr("judder.comparing.FITTERS", ["mahalanobis", "hbos"])
    models = compare(recording(fan(200_000))).models.values()
    assert [model.assessment.seconds_read for model in models] == [1000, 1000]


def test_the_explorer_says_what_it_kept(folders, tmp_path):
    found = explore(folders)
    assert found.ranking[0].auc == 1
    assert all(0.4 * BOUND < 256 * profile.windows < 0.6 * BOUND for profile in found.profiles)
    exploration_report(found, tmp_path / "f.html")
    assert "that differ most, of 4.0 h read." in (tmp_path / "f.html").read_text("utf-8")
