"""Build a C program and run it natively under ASan and UBSan, or as ESP32 or ESP32-C3 machine code under QEMU.

The program reads stdin and writes stdout, and may include "mcu_io.h" (beside this file) for more:

    program = build("esp32", [source, *CORE.rglob("*.c")], tmp_path)
    result = program.run(data)      # result.stdout, result.instructions
"""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from judder.virtual.building import compile_cached

ROOT = Path(__file__).parents[2]
CORE = ROOT / "firmware" / "lib" / "judder" / "src"
TOOLS = ROOT / "tools" / "mcu"
MCU_HOME = Path(os.environ.get("MCU_HOME", Path.home() / ".cache" / "judder-mcu"))
CHIPS = ("esp32", "esp32c3")
TARGETS = ("native", *CHIPS)
FLAGS = ["-std=gnu11", "-Wall", "-Wextra", "-Werror", f"-I{CORE}", f"-I{Path(__file__).parent}"]
SANITISERS = ["-O1", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


@dataclass(frozen=True)
class Result:
    stdout: bytes
    instructions: list[int]  # between each pair of mark() calls, the marks' own included; none natively


@dataclass(frozen=True)
class Program:
    target: str
    path: Path

    def run(self, stdin=b"", timeout=600):
        """Run to the end. Any exit status but 0 fails the test."""
        command = [self.path] if self.target == "native" else [TOOLS / "emulate", self.target, self.path]
        done = _call(command, input=stdin, timeout=timeout)
        counts = [int(line[6:]) for line in done.stderr.splitlines() if line.startswith(b"insns ")]
        return Result(done.stdout, counts)

    def sizes(self):
        """A chip's program's bytes of (flash, static RAM)."""
        tool = MCU_HOME / "bin" / "xt-size" if self.target == "esp32" else "riscv64-unknown-elf-size"
        text, data, bss = map(int, _call([tool, self.path]).stdout.splitlines()[1].split()[:3])
        return text + data, data + bss


def build(target, sources, folder, flags=()):
    """Compile `sources` for one of TARGETS into `folder`, or skip the test if the tools are missing."""
    path = Path(folder) / f"{Path(sources[0]).stem}-{target}"
    if target == "native":
        if not shutil.which("cc"):
            pytest.skip("no C compiler")
        _call(["cc", *FLAGS, *SANITISERS, *flags, *sources, "-lm", "-o", path])
    else:
        if not (MCU_HOME / "ready").exists():
            pytest.skip("no emulator: run tools/mcu/setup")
        _call([TOOLS / "build", target, path, *FLAGS, *flags, *sources])
    return Program(target, path)


def sanitised_core():
    """All of the core as one object file for this computer. It is compiled once for each version of its sources."""
    flags = ["-Wall", "-Wextra", "-Werror", *SANITISERS, "-fsanitize=float-cast-overflow", "-r"]
    return compile_cached("core", list(CORE.rglob("*.c")), flags)


def _call(command, **options):
    done = subprocess.run(command, capture_output=True, check=False, **options)
    assert done.returncode == 0, (
        f"{command[0]} exited {done.returncode}: {done.stderr[-4000:].decode(errors='replace')}"
    )
    return done
