"""The examples in docs/own-sketch.md, compiled and run."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import mcu
from support.fake_esp import WARNINGS
from support.machines import fan, trained
from support.mcu import CORE, ROOT

ARDUINO = """
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
struct {
  void begin(int) {}
  void println(const char *text) { puts(text); }
} Serial;
void delay(int) { abort(); }
void read_counts(int16_t xyz[3]) {
  if (fread(xyz, sizeof *xyz, 3, stdin) != 3) exit(0);
}
void setup(), loop();
int main() {
  for (setup();;) loop();
}
"""


def test_the_example_alerts_on_a_fault_alone(tmp_path):
    if not shutil.which("g++"):
        pytest.skip("no C++ compiler")
    [sketch] = re.findall(r"```cpp\n(.*?)```", (ROOT / "docs" / "own-sketch.md").read_text(), re.DOTALL)
    (tmp_path / "sketch.cpp").write_text(sketch)
    (tmp_path / "Arduino.h").write_text(ARDUINO)
    trained().export(tmp_path)
    flags = [*WARNINGS, *mcu.SANITISERS, "-I.", f"-I{CORE}"]
    subprocess.run(["g++", *flags, "sketch.cpp", mcu.sanitised_core(), "-o", "sketch"], cwd=tmp_path, check=True)

    def causes(samples):
        counts = np.round(samples * 2048).astype(np.int16).tobytes()
        return subprocess.run(tmp_path / "sketch", input=counts, capture_output=True, check=True).stdout.splitlines()

    assert causes(fan(5120, seed=1)) == []
    assert len(causes(fan(5120, unbalance=3))) >= 15


def test_each_listener_hears_the_board_once_and_in_turn(tmp_path):
    [example] = re.findall(r"```c\n(.*?)```", (ROOT / "docs" / "own-sketch.md").read_text(), re.DOTALL)
    (tmp_path / "example.h").write_text(example)
    speeds = (0.6, 1)
    trained(speeds=speeds).export(tmp_path)
    sources = [Path(__file__).with_name("listeners.c"), mcu.sanitised_core()]
    program = mcu.build("native", sources, tmp_path, [f"-I{tmp_path}", "-O0"])
    samples = np.concatenate([fan(512, speed=speed, seed=1) for speed in (*speeds, 1)])[:1100]
    lines = program.run(np.round(samples * 2048).astype("<i2").tobytes()).stdout.decode().splitlines()

    heard = [line for line in lines if re.match(r"\w+ window|display score", line)]
    slow, fast = heard[0][-1], heard[-2][-1]
    assert slow != fast
    modes = (slow, slow, fast, fast)
    assert heard == [line for m in modes for line in (f"port window {m}", f"logger window {m}", "display score")]
    assert lines.count("port monitoring") == lines.count("logger monitoring") > 0
    assert 1024 <= lines.count("logger sample") <= 1100

    replies = [line.partition(" *")[0] for line in lines if line.startswith(("ok", "error", "display clear"))]
    assert replies[0].endswith(', clear"')
    assert replies[1:3] == ["display clear", "ok command=clear"]
    assert replies[3].startswith("error command=nonsense code=unknown")
