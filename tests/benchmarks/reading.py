"""Reading speed and memory, each beside its baseline. Run: python tests/benchmarks/reading.py [--hours 24]"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import median_abs_deviation

from judder.pipeline.mad import mad
from judder.reading import read, read_table, read_table_text

DATA = Path(os.environ.get("JUDDER_DATA", Path(__file__).parents[3] / "shared" / "data"))
RATE = 200

# VmHWM, because ru_maxrss starts from the parent's peak.
STREAM = """
import re, sys, time
from judder.reading import stream
start = time.process_time()
samples = sum(len(segment.samples) for segment in stream(sys.argv[1], rate=200, notes=[]))
print(samples, time.process_time() - start, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def best_of(runs, job):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def fan_files():
    folders = sorted((DATA / "vibration" / "ceiling-fan").iterdir())
    files = [file for folder in folders for file in sorted(folder.iterdir())]

    def ours():
        return np.concatenate(
            [mad(np.stack([segment.samples.T for segment in read(folder, rate=RATE).segments])) for folder in folders]
        )

    def baseline():
        return np.array([median_abs_deviation(np.genfromtxt(file, delimiter=","), scale="normal") for file in files])

    (fast, result), (slow, expected) = best_of(5, ours), best_of(2, baseline)
    np.testing.assert_allclose(result, expected, rtol=1e-9, atol=1e-12)
    print(f"{len(files)} fan files and MAD: {fast:.3f} s; genfromtxt and SciPy {slow:.3f} s; {slow / fast:.1f}x")


def table(folder):
    file = folder / "table.csv"
    pl.DataFrame(np.random.default_rng(0).normal(size=(1_000_000, 10))).write_csv(file, float_precision=6)
    baseline, _ = best_of(3, lambda: pl.read_csv(file))
    for reader in (read_table, read_table_text):
        seconds, _ = best_of(3, lambda reader=reader: reader(file))
        print(f"{reader.__name__}, 1,000,000 x 10: {seconds:.3f} s; polars.read_csv {baseline:.3f} s")


def captures(folder):
    """200,000 samples as sketches and terminals print them, beside the same samples as plain CSV."""
    samples = np.random.default_rng(0).normal([0, 0.2, 9.8], 0.3, (200_000, 3)).round(2).tolist()
    file = folder / "capture.txt"
    for form in ("{1},{2},{3}", "({1}, {2}, {3})", "x:{1},y:{2},z:{3}", "{0} -> {1},{2},{3}"):
        times = (f"10:{i // (60 * RATE):02}:{i / RATE % 60:06.3f}" for i in range(len(samples)))
        file.write_text("".join(form.format(at, *xyz) + "\n" for at, xyz in zip(times, samples, strict=True)))
        seconds, _ = best_of(3, lambda: read(file, rate=RATE))
        print(f"200,000 lines such as {form.format('10:00:00.000', *samples[0])}: {seconds:.3f} s")


def write_recording(path, hours, timed, files):
    """Six minutes of noise, repeated; `files` is how many files each six minutes go into, or 0 for one in all."""
    length = 360 * RATE
    frame = pl.DataFrame(np.random.default_rng(0).normal([0, 0.2, 0.97], 0.02, (length, 3)), schema=["x", "y", "z"])
    path.mkdir()
    for part in range(round(hours * 10)):
        rows = frame.with_columns(time=pl.Series(np.arange(length) / RATE + 360 * part)) if timed else frame
        for index, piece in enumerate(rows.iter_slices(length // (files or 1))):
            with (path / f"{part * files + index}.csv").open("ab") as file:
                piece.write_csv(file, include_header=not file.tell(), float_precision=6)


def long_recordings(hours):
    for timed, files in ((False, 0), (True, 0), (False, 360), (True, 360)):
        for length in (hours / 10, hours):
            with tempfile.TemporaryDirectory() as folder:
                write_recording(path := Path(folder, "recording"), length, timed, files)
                output = subprocess.check_output([sys.executable, "-c", STREAM, path], text=True)
            samples, seconds, kilobytes = map(float, output.split())
            form = ("a file a second" if files else "one file") + (", timed" if timed else "")
            print(
                f"stream {length:g} h, {form}: {samples:,.0f} samples, {seconds:.2f} s CPU, {kilobytes / 1000:.0f} MB"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=24, help="the longer recording's length; 0 skips it")
    hours = parser.parse_args().hours
    if DATA.is_dir():
        fan_files()
    with tempfile.TemporaryDirectory() as scratch:
        table(Path(scratch))
        captures(Path(scratch))
    if hours:
        long_recordings(hours)
