import csv
import io
import json
import math
import subprocess

import numpy as np
import pytest

from judder.errors import JudderError
from judder.tables import outliers
from support.cli import JUDDER, judder, refusal, rows


@pytest.fixture
def write(tmp_path):
    def write(lines, name="table.csv"):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(lines)
        return tmp_path / name

    return write


@pytest.fixture
def log(write):
    temperature = np.random.default_rng(0).uniform(-6, -4, 600)
    temperature[300:340] += 20
    lines = [(f"2024-03-01 {i // 60:02}:{i % 60:02}:00", "north", f"{t:.3f}") for i, t in enumerate(temperature)]
    return write([("time", "room", "temperature"), *lines], "log.csv")


def test_rows_come_out_as_written_with_three_columns_more(log):
    done = judder("outliers", log, "--format", "csv")
    lines = list(csv.reader(io.StringIO(done.stdout)))
    assert [",".join(line[:3]) for line in lines] == log.read_text().splitlines()
    assert lines[0][3:] == ["score", "outlier", "cause"]
    assert [line[4:] for line in lines[1:]] == [["0", ""]] * 300 + [["1", "temperature high"]] * 40 + [["0", ""]] * 260
    assert "left out time" in done.stderr
    assert "2024-03-01 05:00:00 to 2024-03-01 05:39:00: temperature high" in done.stderr


def test_json_has_typed_values(log):
    lines = [json.loads(line) for line in judder("outliers", log, "--format", "json", "--top", 3).stdout.splitlines()]
    assert len(lines) == 600
    assert [line["temperature"] > 10 for line in lines if line["outlier"]] == [True] * 3


def test_episodes_as_data(log):
    [episode] = rows("outliers", log, "--episodes", "--by", "room")
    assert float(episode.pop("peak")) > 20
    assert episode == {
        "group": "north",
        "start": "2024-03-01 05:00:00",
        "end": "2024-03-01 05:39:00",
        "outliers": "40",
        "cause": "temperature high",
    }


@pytest.mark.parametrize(("columns", "start"), [(slice(3), "2024-03-14 00:30:00"), (slice(1, 3), "00:30:00")])
def test_times_of_day_across_midnight(write, columns, start):
    lines = [
        (f"2024-03-{13 + i // 120}", f"{(22 + i // 60) % 24:02}:{i % 60:02}:00", math.sin(i / 9) + 9 * (i == 150))
        for i in range(240)
    ]
    [episode] = outliers(write([line[columns] for line in [("Date", "Time", "v"), *lines]])).episodes
    assert str(episode.start) == start


def test_known_answer_and_threshold(write):
    found = rows("outliers", write([["kind"], *"ABAAB"]), "--threshold", 0.4)
    assert [float(row["score"]) for row in found] == pytest.approx([0, math.log(1.5), 0, 0, math.log(1.5)], abs=1e-6)
    assert [row["outlier"] for row in found] == list("01001")


def test_a_reference_judges_a_single_row(write, log):
    [row] = rows("outliers", write([("temperature", "room"), (-5, "south")]), "--reference", log)
    assert row["cause"] == "room rare"


def test_no_text_becomes_a_formula(write):
    texts = ["=1+1", "+A1", "-A1", "@SUM(A1)", "-1+1", "a,\n=b"]
    found = rows("outliers", write([("=name", "value"), *((text, "-1.50") for text in texts)]), "--top", 6)
    assert [row["'=name"] for row in found] == [*(f"'{text}" for text in texts[:-1]), texts[-1]]
    assert {(row["value"], row["cause"]) for row in found} == {("-1.50", "'=name rare")}


def test_the_table_format_lines_up_and_cannot_drive_the_terminal(write):
    lines = judder("outliers", write([("note", "v"), ("\x1b[2J", 1), ("ok", 22.5)])).stdout.splitlines()
    assert lines[0] == "   note     v  score  outlier  cause"
    assert [line[:13] for line in lines[1:]] == ["\\x1b[2J     1", "     ok  22.5"]


def test_the_tables_own_score_is_kept(write):
    frame = outliers(write([("score", "input_score", "cause"), (7, 8, "rain"), (9, 1, "sun")])).frame(as_written=True)
    assert frame.columns == ["input_input_score", "input_score", "input_cause", "score", "outlier", "cause"]
    assert frame.row(0)[:3] == ("7", "8", "rain")


def test_a_closed_pipe_is_quiet(write):
    path = write([("a", "b"), *np.random.default_rng(0).random((20_000, 2))])
    with subprocess.Popen([*JUDDER, "outliers", path], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_bad_input_gets_one_line(write, log):
    assert "log.csv: has no column 'mote'" in refusal("outliers", log, "--by", "mote")
    with pytest.raises(JudderError, match="--order"):
        outliers(write([("a",), (1,), (5,)])).episodes_frame()
