"""Run a script beside the MicroPython firmware: on the unix port, or as ESP32 or ESP32-C3 machine code under QEMU.

    result = run("esp32", script, {"image": image})     # result.stdout, result.instructions

The script can `import chip`, for `chip.read(name)` and `chip.mark()`.
"""

import struct
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest

from judder.board.shrinking import shrunk
from judder.errors import JudderError
from judder.project import MICROPYTHON, cache_folder
from judder.virtual import micropython
from support import mcu

TARGETS = ("unix", *mcu.CHIPS)
LIBRARY = MICROPYTHON / "judder"
BUILT = cache_folder("micropython")
UNIX_CHIP = b"""
def read(name):
    with open(name, "rb") as file:
        return memoryview(file.read())
def mark():
    pass
"""


def interpreter():
    try:
        return micropython.interpreter()
    except JudderError:
        pytest.skip("no MicroPython: run tools/micropython/setup")


def latest():
    """A newer unix port, with double-precision floats and a raw REPL."""
    if not (program := BUILT / "latest" / "bin" / "micropython").exists():
        pytest.skip("no MicroPython from conda-forge: run tools/micropython/setup")
    return program


def virtual_board(heap=micropython.HEAP):
    return micropython.virtual_board(heap, program=interpreter())


def as_written():
    return {f"judder/{path.name}": path.read_bytes() for path in LIBRARY.glob("*.py")}


@cache
def as_flashed():
    return {f"judder/{name}": source for name, source in shrunk(LIBRARY).items()}


def run(target, script, files=None, heap=4_000_000):
    """`heap` is for the unix port. A chip has 100,000 bytes, and the library as `judder flash` installs it."""
    files = (as_flashed() if target in mcu.CHIPS else as_written()) | (files or {})
    files["main.py"] = script.encode()
    if target in ("unix", "latest"):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "judder").mkdir()
            for name, content in {**files, "chip.py": UNIX_CHIP}.items():
                Path(folder, name).write_bytes(content)
            program = interpreter() if target == "unix" else latest()
            return _finish([program, "-X", f"heapsize={heap}", "main.py"], cwd=folder, input=b"")
    program = BUILT / target / "micropython"
    if not (program.exists() and (mcu.MCU_HOME / "ready").exists()):
        pytest.skip("no MicroPython for the chips: run tools/mcu/setup, then tools/micropython/setup")
    files.setdefault("os.py", b"")  # a chip has no filesystem here
    bundle = b"".join(struct.pack("<60sI", name.encode(), len(data)) + data for name, data in files.items())
    return _finish([mcu.TOOLS / "emulate", target, program], input=struct.pack("<60sI", b"judder", 0) + bundle)


def _finish(command, **options):
    done = subprocess.run(command, capture_output=True, check=False, timeout=600, **options)
    assert done.returncode == 0, f"exit {done.returncode}: {done.stdout[-1500:].decode()}{done.stderr[-1500:].decode()}"
    return mcu.Result(done.stdout, [int(line[6:]) for line in done.stderr.splitlines() if line.startswith(b"insns ")])
