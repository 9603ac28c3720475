"""What each release stored, from a synthetic fan, with the verdicts that it gave. These files are never made again."""

import csv
from pathlib import Path

import pytest

import judder
from support.board import RUNTIMES, Board, fields

MODELS = sorted(Path(__file__).parent.glob("*/*.judder"))
each_model = pytest.mark.parametrize("model", MODELS, ids=[f"{path.parent.name}-{path.stem}" for path in MODELS])


def assert_as_released(model, scores, alerts):
    released = list(csv.DictReader(model.with_suffix(".csv").read_text().splitlines()))
    assert scores == pytest.approx([float(row["score"]) for row in released], rel=0.002, abs=0.002)
    assert alerts == [row["alert"] == "1" for row in released]
    assert 0 < sum(alerts) < len(alerts)


@each_model
def test_a_released_model_scores_a_released_recording_as_it_did(model):
    scores = judder.load(model).score(model.with_name("recording.csv"))
    assert_as_released(model, scores.score.tolist(), scores.alert.tolist())


@each_model
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_released_image_runs_as_it_did(model, runtime):
    samples = judder.read(model.with_name("recording.csv")).samples
    with Board(RUNTIMES[runtime]()) as board:
        board.build_in(model.with_suffix(".bin").read_bytes())
        board.control("sensor msa301")
        board.feel(samples)
        board.control("replay 200 0 replay1")  # from the first sample
        windows = fields(board.restart(5), "window")[: len(samples) // 32]
    assert_as_released(model, [float(w["score"]) for w in windows], [w["alert"] == "1" for w in windows])
