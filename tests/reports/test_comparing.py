"""`judder train --compare`, and the costs that it prints."""

import os
import re
import sys

import numpy as np
import pytest

from judder import JudderError, load, reading
from judder.comparing import compare
from judder.reports import training_report
from judder.reports.costs import cost_table
from support.cli import judder, refusal
from support.machines import fan, save, trained


@pytest.fixture
def files(tmp_path):
    return save(tmp_path / "healthy.csv", fan(12_000)), save(tmp_path / "bad.csv", fan(3000, unbalance=3, seed=1))


def without_tensorflow(folder):
    for package in ("keras", "tensorflow"):
        (folder / f"{package}.py").write_text(f"raise ModuleNotFoundError('No module named {package}')")
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), *sys.path])}


def test_without_tensorflow_it_compares_the_rest_and_saves_the_chosen_detector(files, tmp_path):
    brief = save(tmp_path / "brief.csv", fan(12_800, unbalance=np.repeat([0, 3], [11_520, 1280]), seed=2))
    model, faults = tmp_path / "m.judder", ["--faulty", files[1], "--faulty", brief]
    arguments = ["train", files[0], *faults, "--compare", "--detector", "hbos", "-o", model]
    printed = judder(*arguments, env=without_tensorflow(tmp_path)).stdout
    assert load(model).detector == "hbos"
    assert re.search(r"mahalanobis +autoencoder +hbos \(saved\)", printed)
    assert re.search(rf"image, bytes +[\d,]+ +- +{len(load(model).image()):,}", printed)
    assert "judder[autoencoder]" in printed
    # A fault that is seldom in alert does not count as caught.
    assert "The answer is mixed: it caught 1 of 2 faulty recordings. It only partly caught brief.csv" in printed
    assert re.search(r"faulty recordings caught +1 of 2 +- +1 of 2\npartly caught +1 +- +1", printed)
    assert re.search(r"worst faulty recording in alert +\d\.\d% +- +\d\.\d%", printed)


def test_each_file_is_read_once(files, monkeypatch):
    opened, reader = [], reading.recordings.chunks_of
    monkeypatch.setattr(reading.recordings, "chunks_of", lambda path, *rest: opened.append(path) or reader(path, *rest))
    monkeypatch.setitem(sys.modules, "judder.detectors.autoencoder_training", None)
    assert list(compare(files[0], faulty=files[1]).models) == ["mahalanobis", "hbos"]
    assert list(map(str, opened)) == list(map(str, files))
    with pytest.raises(JudderError, match="TensorFlow"):
        compare(files[0], detector="autoencoder")


def test_costs_follow_from_the_model():
    model = trained(features="mad", window=100)
    costs = {what: amount for what, amount, _ in cost_table(model).rows}
    assert costs["Model image"] == f"{len(model.image()):,} bytes"
    assert costs["Samples in RAM"] == "600 bytes"
    assert costs["Multiply-adds for a score"] == "9"  # a triangle of 6, and 3 squares
    assert "FFTs for each window" not in costs


def test_a_model_too_large_for_a_board_is_reported_as_such(tmp_path):
    training_report(trained(window=1500), tmp_path / "t.html")
    assert "cannot run on a board" in (tmp_path / "t.html").read_text("utf-8")


def test_reports_that_cannot_be_made_are_refused(files, tmp_path):
    assert "ends in .html" in refusal("train", files[0], "--report", files[1], "-o", tmp_path / "m")
    assert not (tmp_path / "m").exists()
    trained().save(tmp_path / "m")
    with pytest.raises(JudderError, match="no record of its training"):
        training_report(load(tmp_path / "m"), tmp_path / "t.html")
