"""Each command from start to exit, on a synthetic fan at 200 Hz, beside a baseline where there is one.

The baseline for `train` and `score` is the scorecard's K-means recipe, on pandas and scikit-learn.
"""

import compileall
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

from judder.project import PROJECT
from judder.virtual.synthetic import fan

RATE = 200
JUDDER = [sys.executable, "-m", "judder"]
RECIPE = """
import pickle, sys, pandas
from scorecard import KMeans, spectral, windows
features = spectral(windows([pandas.read_csv(sys.argv[2]).to_numpy()], 200))
if sys.argv[1] == "train":
    pickle.dump(KMeans(32, n_init=1, random_state=0).fit(features), open(sys.argv[3], "wb"))
else:
    pandas.Series(pickle.load(open(sys.argv[3], "rb")).transform(features).min(1)).to_csv(sys.stdout)
"""
# A small parent, because a child's peak memory starts from its parent's.
USAGE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1000)
"""


def measure(command, runs):
    """The least of each over the runs: seconds on the clock, seconds of CPU, and peak memory in MB."""
    options = {"cwd": Path(__file__).parent, "stderr": subprocess.DEVNULL}
    printed = [subprocess.check_output([sys.executable, "-c", USAGE, *command], **options) for _ in range(runs)]
    return [min(map(float, column)) for column in zip(*map(bytes.split, printed), strict=True)]


def report(title, arguments, baseline=None, runs=3):
    figures = "{:7.3f} s {:7.3f} s of CPU {:6.0f} MB"
    ours = measure([*JUDDER, *arguments], runs)
    line = f"{title:36} {figures.format(*ours)}"
    if baseline:
        theirs = measure([sys.executable, "-c", *baseline], runs)
        line += (
            f"   baseline {figures.format(*theirs)}   {theirs[0] / ours[0]:4.1f}x, {theirs[1] / ours[1]:4.1f}x in CPU"
        )
    print(line, flush=True)


def write_recording(path, minutes):
    with path.open("wb") as file:
        for part in range(minutes // 6):
            rows = pl.DataFrame(fan(360 * RATE, speed=(1, 0.6, 0)[part % 3], seed=part), schema=["x", "y", "z"])
            rows.write_csv(file, include_header=not part, float_precision=6)


def main(folder):
    for package in ("host", "model_export"):
        compileall.compile_dir(PROJECT / package, quiet=1)  # as an installation does
    model, pickled, page, rate = folder / "model", folder / "pickled", folder / "page.html", f"--rate={RATE}"
    report("--help (baseline: import numpy)", ["--help"], ["import numpy"], runs=20)
    for name, minutes in {"6 min": 6, "2.4 h": 144, "24 h": 1440}.items():
        write_recording(path := folder / "fan.csv", minutes)
        report(f"info, {name}", ["info", path, rate])
        report(f"train, {name}", ["train", path, rate, "-o", model], [RECIPE, "train", path, pickled])
        report(f"score, {name}", ["score", model, path, "--format=csv"], [RECIPE, "score", path, pickled])
        report(f"score --report, {name}", ["score", model, path, "--report", page])
        report(f"simulate, {name}", ["simulate", model, "--replay", path, "--format=csv"])
        report(f"explore, {name}", ["explore", path, rate, "-o", page])
    (week := folder / "week").mkdir()
    for day in range(7):
        (week / f"{day}.csv").hardlink_to(path)
    report("train, a week", ["train", week, rate, "-o", model], runs=1)
    report("explore, a week", ["explore", week, rate, "-o", page], runs=1)
    report("export", ["export", model, "-o", folder])
    report("demo", ["demo", "-o", folder], runs=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
