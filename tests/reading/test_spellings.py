"""Less usual spellings of dates, numbers and rows, and dates that could be read in two ways."""

from datetime import datetime, timedelta

import numpy as np
import pytest

from judder.errors import JudderError
from judder.reading import read, read_table
from judder.tables import outliers
from support.cli import rows

HOURS = [datetime(2024, 3, 1) + timedelta(hours=i) for i in range(100)]
SAMPLES = np.random.default_rng(0).normal([0, 0, 1], 0.02, (1200, 3)).round(3)


@pytest.fixture
def write(tmp_path):
    def write(*lines):
        (tmp_path / "a.csv").write_text("".join(f"{line}\n" for line in lines))
        return tmp_path / "a.csv"

    return write


@pytest.mark.parametrize(
    "spelling",
    [
        "%a %b %d %H:%M:%S %Y",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%Y%m%dT%H%M%SZ",
        "%Y-%m-%d %H.%M.%S",
        "%Y-%m-%d %H:%M:%S CET",
        "%Y-%m-%d %H:%M:%S+01",
        "%B %d, %Y at %I:%M%p",
        "%d/%m/%Y %H:%M",
        "%d/%m/%y %H:%M",
        "%m/%d/%Y %H:%M",
    ],
)
def test_dates(write, spelling):
    assert read_table(write("at;v", *(f"{hour:{spelling}};1.5" for hour in HOURS)))["at"].to_list() == HOURS


def test_the_first_of_each_month_is_not_twelve_days_of_each_year(write):
    months = [datetime(2020 + i // 12, i % 12 + 1, 1) for i in range(36)]
    assert read_table(write("date,v", *(f"{month:%d/%m/%Y},1.5" for month in months)))["date"].to_list() == months


def test_a_date_that_is_only_a_guess_is_shown_as_written(write):
    path = write(
        "time,v", *(f"03/02/2024 {i // 60}:{i % 60:02},{z + (i == 70)}" for i, z in enumerate(SAMPLES[:200, 2]))
    )
    assert [episode.start for episode in outliers(path).episodes] == ["03/02/2024 1:10"]
    assert [row["start"] for row in rows("outliers", path, "--episodes", "--dates", "dmy")] == ["2024-02-03 01:10:00"]


def test_a_guess_that_would_reorder_the_rows_is_refused(write):
    path = write("n,date,v", "1,01/02/2024,1", "2,05/01/2024,2", "3,02/03/2024,3", "4,03/01/2024,4")
    with pytest.raises(JudderError, match="--dates"):
        read_table(path)
    with pytest.raises(JudderError, match="unknown"):
        read_table(path, dates="day")
    assert read_table(path, dates="mdy")["date"][0] == datetime(2024, 1, 2)
    assert outliers(path, order="n", dates="mdy").columns == ["v"]


def test_readings_with_a_unit_or_among_error_words_are_numbers(write):
    table = read_table(write("p,t,pipe", *(f"{i}.5 kPa,{i if i % 2 else 'Bad'},{i}{'AB'[i % 2]}" for i in range(40))))
    assert table.rows()[:2] == [(0.5, None, "0A"), (1.5, 1, "1B")]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("t,AcX,AcY,AcZ,Tmp", lambda t, xyz: f"{t},{xyz},21"),
        ("Time (min),x,y,z", lambda t, xyz: f"{t / 60:.8f},{xyz}"),
        ("time,x,y,z", lambda t, xyz: f"{(t + 55) // 60:02.0f}:{(t + 55) % 60:05.2f},{xyz}"),
        ("t,x,y,z", lambda t, xyz: f"({t}, {xyz})"),
        ("t,x,y,z", lambda t, xyz: f"[{t}, {xyz}]"),
        ("t,id,x,y,z", lambda t, xyz: f"{t},{round(t * 100) % 16},{xyz}"),
    ],
)
def test_recordings(write, header, row):
    recording = read(write(header, *(row(i / 100, f"{x},{y},{z}") for i, (x, y, z) in enumerate(SAMPLES))))
    assert recording.rate == pytest.approx(100)
    assert recording.samples.tolist() == SAMPLES.tolist()


def test_two_sensors_are_not_read_as_one_at_twice_the_rate(write):
    path = write("t,sensor,x,y,z", *(f"{i // 2 / 100},{i % 2},{x},{y},{z}" for i, (x, y, z) in enumerate(SAMPLES)))
    with pytest.raises(JudderError, match="several sensors"):
        read(path)
