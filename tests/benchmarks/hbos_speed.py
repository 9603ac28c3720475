"""HBOS, fit and score, beside PyOD's warmed-up `fit` (which scores too); then `judder outliers` on a large file."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from pyod.models import hbos as pyod_hbos

from judder.detectors.hbos import HBOS

# What a PyOD user would write for the command's job.
PYOD_SCRIPT = """
import sys, pandas
from pyod.models.hbos import HBOS
table = pandas.read_csv(sys.argv[1])
detector = HBOS().fit(table.drop(columns="time", errors="ignore").to_numpy())
table.assign(score=detector.decision_scores_, outlier=detector.labels_).to_csv(sys.stdout, index=False)
"""


def fastest(job, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def report(name, ours, theirs, repeats):
    ours, theirs = fastest(ours, repeats), fastest(theirs, repeats)
    print(f"{name:42} judder {ours:8.4f} s   PyOD {theirs:8.4f} s   {theirs / ours:5.1f}x", flush=True)


def fit_and_score(X):
    return HBOS().fit(X).decision_function(X)


def python(*arguments):
    subprocess.run([sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)


def main():
    random = np.random.default_rng(0)
    large = random.normal(size=(1_000_000, 10))
    pyod_hbos.HBOS().fit(large[:1000])  # compiles it
    for name, X in {
        "1,000,000 x 10, normal": large,
        "1,000,000 x 10, log-normal": np.exp(large),
        "1,000,000 x 10, whole numbers": np.round(large * 5),
        "20,000 x 100": random.normal(size=(20_000, 100)),
        "1,000 x 10": large[:1000],
    }.items():
        report(
            name, partial(fit_and_score, X), partial(pyod_hbos.HBOS().fit, X), repeats=5 if X.size > 100_000 else 200
        )

    table = pl.DataFrame(large.round(4))
    timed = table.with_columns(time=pl.from_epoch(1_700_000_000 + pl.int_range(pl.len())).dt.to_string("%F %T"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, frame in {"1,000 x 10": timed[:1000], "1,000,000 x 10": table, "the same with times": timed}.items():
            frame.write_csv(path)
            ours = partial(python, "-m", "judder", "outliers", path, "--format", "csv")
            report(f"judder outliers, {name}", ours, partial(python, "-c", PYOD_SCRIPT, path), repeats=1)


if __name__ == "__main__":
    main()
