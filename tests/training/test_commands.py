"""train, score and demo, as users call them."""

import json
import subprocess
import sys

import numpy as np
import pytest

import judder as api
from support.cli import judder, refusal, rows
from support.machines import DETECTORS, fan, needs_tensorflow, recording, save, trained

WITHOUT_TENSORFLOW = "import sys; sys.modules['tensorflow'] = sys.modules['keras'] = None; import judder.__main__"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fan")
    save(folder / "healthy.csv", fan(60_000))
    save(folder / "faulty.csv", fan(5120, unbalance=2, seed=1))
    for number in (1, 2, 10):
        save(folder / "pieces" / f"{number}.csv", fan(600, unbalance=2, seed=number))
    trained().save(folder / "fan.judder")
    return folder


def without_tensorflow(*arguments):
    return subprocess.run([sys.executable, "-c", WITHOUT_TENSORFLOW, *arguments], capture_output=True, text=True)


def test_train_says_what_it_learned_and_evaluates_faults(files, tmp_path):
    done = judder("train", files / "healthy.csv", "--faulty", files / "faulty.csv", cwd=tmp_path)
    said = " ".join(done.stdout.split())
    assert "Learned from 234 windows of 256 samples at 200 Hz" in said
    assert "No false alerts in 5.0 min" in said
    assert "healthy, held out 234 0 faulty 2 18 AUC of single windows: 1.000" in said
    assert "Record" not in said
    assert "Choosing the threshold" in done.stderr
    without_faulty = api.train(files / "healthy.csv")
    assert api.load(tmp_path / "model.judder").image() == without_faulty.image()


def test_training_says_when_to_record_more():
    def advice(samples):
        return " ".join(api.train(recording(samples)).assessment.advice)

    assert "Aim for 5 minutes" in advice(fan(8000))
    assert "Record more of mode 1" in advice(fan(60_000, speed=np.where(np.arange(60_000) > 3000, 1, 0.5)))
    warming = fan(60_000, rub=np.interp(np.arange(60_000), [45_000, 60_000], [0, 0.15]))
    assert "still changing" in " ".join(api.train(recording(warming), modes=1).assessment.advice)


def test_alert_state_carries_across_a_folders_files_and_restarts_with_each_path(files):
    found = rows("score", files / "fan.judder", files / "pieces", files / "pieces")
    assert ",".join(found[0]) == "source,time,score,anomalous,alert,cause,machine,level,rise,velocity"
    assert [row["source"].rpartition("/")[2] for row in found[:6:2]] == ["1.csv", "2.csv", "10.csv"]
    assert [float(row["time"]) for row in found[:3]] == [0, 1.28, 3]
    assert "".join(row["alert"] for row in found) == "001111" * 2


def test_times_follow_the_files_own_clock(tmp_path):
    assert trained().score(save(tmp_path / "fast.csv", fan(2560), rate=204.8)).time == pytest.approx(
        np.arange(10) * 1.25
    )


def test_formats_agree_with_python(files):
    arguments = ("score", files / "fan.judder", files / "faulty.csv")
    expected = trained().score(files / "faulty.csv")
    lines = [json.loads(line) for line in judder(*arguments, "--format", "json").stdout.splitlines()]
    assert [line["score"] for line in lines] == pytest.approx(expected.score, rel=1e-5)
    assert [line["cause"] for line in lines] == expected.cause.tolist()
    assert len(judder(*arguments).stdout.splitlines()) == len(expected) + 1


def test_a_files_name_stays_text(files, tmp_path):
    save(tmp_path / "=1+1\x1b.csv", fan(300))
    assert rows("score", files / "fan.judder", "=1+1\x1b.csv", cwd=tmp_path)[0]["source"].startswith("'=1+1")
    assert "\x1b" not in judder("score", files / "fan.judder", "=1+1\x1b.csv", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no such"), ("", "empty"), ("a,b,c\nd,e,f\n", "number"), ("0,0,1\n0.1,0,1\n" * 100, "too little data")],
)
def test_a_bad_recording_gets_one_line_and_keeps_the_old_model(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.csv").write_text(content)
    (tmp_path / "model.judder").write_text("old")
    line = refusal("train", "bad.csv", "--rate", 200, cwd=tmp_path)
    assert "bad.csv" in line
    assert cause in line
    assert (tmp_path / "model.judder").read_text() == "old"


@pytest.mark.parametrize(
    "option",
    [
        {"detector": "x"},
        {"features": "x"},
        {"window": 3},
        {"window": 64.0},
        {"modes": 0},
        {"sensitivity": np.nan},
        {"seed": -1},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(api.JudderError, match=f"--{next(iter(option))}"):
        api.train(recording(fan(10_000)), **option)


def test_a_path_given_twice_counts_once(files):
    twice = [files / "healthy.csv", files / "pieces" / ".." / "healthy.csv"]
    assert api.train(twice).image() == api.train(twice[0]).image()


def test_other_rates_and_axes_are_never_mixed_in():
    with pytest.raises(api.JudderError, match="runs at 400 Hz"):
        api.train([recording(fan(10_000)), recording(fan(10_000), rate=400)])
    with pytest.raises(api.JudderError, match="has the axes x,y"):
        trained().score(recording(fan(1000)[:, :2], axes="xy"))
    with pytest.raises(api.JudderError, match="too little data"):
        trained().score(recording(fan(100)))


@pytest.mark.parametrize("detector", DETECTORS)
def test_the_same_seed_gives_the_same_file(tmp_path, detector):
    for name in "ab":
        api.train(recording(fan(10_000)), detector=detector, seed=7).save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@needs_tensorflow
def test_an_autoencoder_scores_and_exports_without_tensorflow(files, tmp_path):
    trained(detector="autoencoder").save(model := tmp_path / "model.judder")
    assert without_tensorflow("score", model, files / "faulty.csv", "--format", "json").stdout.count('"alert": 1') == 18
    assert without_tensorflow("export", model, "-o", tmp_path).returncode == 0


@needs_tensorflow
def test_the_demo_alerts_on_the_fault_alone_with_both_detectors(tmp_path):
    said = judder("demo", "-o", tmp_path).stdout
    assert "synthetic" in said.splitlines()[0]
    for part in said.split("What the board says")[1:]:
        assert 120 < next(int(line.split()[0]) for line in part.splitlines() if "ALERT" in line) < 180
        assert part.index("ALERT, changed") < part.index("ALERT, warning") < part.index("ALERT, danger")
    assert said.count("What the board says") == 2
    assert (tmp_path / "synthetic-autoencoder" / "judder_trained.tflite").exists()


def test_without_tensorflow_the_demo_runs_mahalanobis_and_names_the_extra(tmp_path):
    done = without_tensorflow("demo", "-o", tmp_path)
    assert (done.returncode, done.stdout.count("What the board says")) == (0, 1)
    assert "ALERT" in done.stdout
    assert "`autoencoder` extra" in done.stdout
