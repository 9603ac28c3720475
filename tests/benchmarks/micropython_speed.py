"""The MicroPython firmware's instructions on the chips, and its MAD beside the obvious one.

    python tests/benchmarks/micropython_speed.py

Needs tools/mcu/setup and tools/micropython/setup.
"""

import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from support import chip_board, mcu, micropython
from support.machines import fan, trained

MAD = """
import chip
from array import array
from judder import mad

def middle(values):
    ordered, half = sorted(values), len(values) // 2
    return ordered[half] if len(values) % 2 else (ordered[half - 1] + ordered[half]) / 2

def obvious(samples):
    median = middle(samples)
    return middle([abs(sample - median) for sample in samples])

def counted(samples):
    return mad.deviation(samples, 0, len(samples), work, mad.median(samples, 0, len(samples), work)) / 4

data, work = chip.read("samples"), bytearray(4 * (SIZE + mad.BUCKETS))
windows = [array("h", bytes(data[at : at + 2 * SIZE])) for at in range(0, len(data), 2 * SIZE)]
assert [obvious(window) for window in windows] == [counted(window) for window in windows]
for method in obvious, counted:
    TIMED
"""
ON_CHIP = "chip.mark(); [method(window) for window in windows]; chip.mark()"
ON_UNIX = """import time; times = []
    for _ in range(30):
        start = time.ticks_us(); [method(window) for window in windows]; times.append(time.ticks_us() - start)
    print(min(times))"""

# Prints what each pair of marks was around.
STEPS = """
def counted(what, action):
    chip.mark(); result = action(); chip.mark()
    print(what)
    return result

def main():
    run_for(1300)
    board.line.size = 0
    sample, work = board.sampler.run, board.work
    while board.windows < 5:
        time.advance(max(0, time.ticks_diff(board.sampler.due, time.now)))
        counted("sample", sample)
        while counted("scoring" if board.monitor.scoring else "other", work):
            if board.line.size:  # which takes several parts, and gives way to the sampler between them
                board.line.size = 0
                print("line")
    counted("collection", gc.collect)
    print("heap", gc.mem_alloc(), chip.code_size())
if board.monitor:
    main()
"""


def compare_mads():
    random = np.random.default_rng(0)
    print("The MAD of one axis: microseconds on this computer, instructions on the chips")
    print(f"{'signal':22}{'target':9}{'sorted()':>10}{'judder':>9}{'ratio':>7}")
    for size in (64, 256, 1024):
        for name, counts in (("fan", fan(4 * size)[:, 0] * 2048), ("wide noise", random.normal(0, 5000, 4 * size))):
            for target in micropython.TARGETS:
                script = MAD.replace("SIZE", str(size)).replace("TIMED", ON_UNIX if target == "unix" else ON_CHIP)
                result = micropython.run(target, script, {"samples": np.rint(counts).astype("<i2").tobytes()})
                slow, fast = np.array(result.instructions or result.stdout.split(), float) / 4
                print(f"{f'{name}, {size}':22}{target:9}{slow:10.0f}{fast:9.1f}{slow / fast:7.1f}")


def count_steps():
    models = {"default": {}, "mad": {"features": "mad"}, "hbos": {"detector": "hbos"}}
    if find_spec("tensorflow"):
        models["autoencoder"] = {"detector": "autoencoder"}
    print("\nThe whole firmware with an MSA301 at 200 Hz: instructions, and bytes")
    columns = ("a sample", "a window", "scoring step", "a line", "collection", "heap", "viper code")
    print(f"{'model':13}{'chip':9}", *(f"{column:>12}" for column in columns))
    for name, options in models.items():
        for chip in mcu.CHIPS:
            result = chip_board.run(chip, trained(**options), fan(2560, seed=1), STEPS)
            if not result.instructions:
                print(f"{name:13}{chip:9} does not fit the heap")
                continue
            *kinds, _, heap, code = result.stdout.decode().replace("\nline", "+line").split()
            is_line = np.char.endswith(kinds, "+line")
            kinds, counts = np.char.replace(kinds, "+line", ""), np.array(result.instructions)
            scoring, other = counts[kinds == "scoring"], counts[kinds == "other"]
            a_sample = (counts[kinds == "sample"].sum() + other.sum()) / (kinds == "sample").sum()
            longest = counts[(kinds == "scoring") & ~is_line].max()
            figures = (a_sample, scoring.sum() / 4, longest, counts[is_line].max(), counts[-1], heap, code)
            print(f"{name:13}{chip:9}", *(f"{int(figure):12,}" for figure in figures))


if __name__ == "__main__":
    compare_mads()
    count_steps()
