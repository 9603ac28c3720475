"""The MAD, the sensors' settings beside the C firmware's, compiling for the chips, and the library's structure."""

import ast
import graphlib
import json
import re
import runpy
import subprocess
import tomllib

import numpy as np
import pytest

from judder.board.shrinking import shrunk
from judder.pipeline import constants
from judder.project import MICROPYTHON, PROJECT
from judder.virtual.sensors import COUNTS
from support import micropython
from support.board import RUNTIMES, Board, fields
from support.signals import SHAPES

MAD = """
import chip
from array import array
from judder import mad
samples, work, first = array("h", bytes(chip.read("samples"))), bytearray(4 * (1024 + mad.BUCKETS)), 0
for count in array("h", bytes(chip.read("counts"))):
    median2 = mad.median(samples, first, count, work)
    print(median2, mad.deviation(samples, first, count, work, median2))
    first += count
"""


def test_the_median_and_the_mad_are_exact():
    random = np.random.default_rng(0)
    signals = [
        np.clip(np.rint(shape(random, count) * 2**bits + random.integers(-32768, 32768)), -32768, 32767)
        for shape in SHAPES.values()
        for count in (2, 3, 16, 31, 256, 1023, 1024)
        for bits in range(0, 19, 2)
    ]
    files = {"samples": np.concatenate(signals), "counts": np.array([len(signal) for signal in signals])}
    output = micropython.run("unix", MAD, {name: data.astype("<i2").tobytes() for name, data in files.items()}).stdout
    expected = [[2 * np.median(s), 4 * np.median(np.abs(s - np.median(s)))] for s in signals]
    assert [list(map(int, line.split())) for line in output.splitlines()] == expected


@pytest.mark.parametrize("sensor", [*COUNTS, "mpu6500", "icm20689"])
def test_both_firmwares_set_each_sensor_s_registers_alike(sensor):
    def settings(runtime):
        with Board(RUNTIMES[runtime]()) as board:
            board.control(f"sensor {sensor}")
            board.run(0.3)
            for number, rate in enumerate((1, 9, 15, 25, 39, 50, 62, 63, 83, 100, 126, 195, 251, 377, 400, 600, 1000)):
                board.ask(f"record rate={rate} range={2 << number % 4} seconds=100")
                [header] = fields(board.heard + board.run(2.2 if rate < 50 else 0.3), "recording")
                yield (
                    header.pop("sensor"),
                    pytest.approx(list(map(float, header.values())), rel=1e-5),
                    board.world["settings"],
                )

    in_c = [(name, numbers.expected, registers) for name, numbers, registers in settings("c")]
    assert list(settings("micropython")) == in_c
    assert len({registers for *_, registers in in_c}) >= 6


@pytest.mark.parametrize(
    ("architecture", "library"), [("xtensawin", micropython.as_written), ("rv32imc", micropython.as_flashed)]
)
def test_mpy_cross_compiles_it(architecture, library, tmp_path):
    mpy_cross = pytest.importorskip("mpy_cross").mpy_cross
    for text in [(MICROPYTHON / "main.py").read_bytes(), *library().values()]:
        (source := tmp_path / "in.py").write_bytes(text)
        subprocess.run([mpy_cross, f"-march={architecture}", "-o", tmp_path / "out.mpy", source], check=True)
        assert bool((tmp_path / "out.mpy").read_bytes()[2] >> 2) == ("@micropython." in source.read_text())


def test_shrinking_keeps_what_other_modules_and_callers_can_see(tmp_path):
    sources = {
        "constants.py": "LOW = -2",
        "base.py": """
from judder import constants
_OFFSET = 10
def _shifted(number, extra=0):
    'A docstring, ü.'
    return number + extra + _OFFSET
class Base:
    def __init__(self, start):
        self._hidden, self._shared = start, constants.LOW**2
    def _secret(self): return [_shifted(value, extra=1) for value in (self._hidden, self._step())]
    def _step(self): return 0
    def show(self, ending=" "): print(self._secret(), end=ending)
    def take(self, required): pass
""",
        "child.py": """
from base import Base
class Child(Base):
    def _step(self):
        self._own = 100
        return self._shared + self._own
class Other:
    def __init__(self): self._first = 1
Child(start=3).show(ending=" ")
""",
    }
    for name, source in sources.items():
        (tmp_path / name).write_text(source, encoding="utf-8")
    files = shrunk(tmp_path)
    assert not re.search(
        rb"constants|_OFFSET|_shifted|number|docstring|_hidden|_secret|value|required", files["base.py"]
    )
    assert micropython.run("unix", "import child", files).stdout == b"[14, 115] "


def test_the_package_lists_every_module_and_has_judder_s_version():
    package = json.loads((MICROPYTHON / "package.json").read_text())
    assert package["urls"] == [[f"judder/{path.name}"] * 2 for path in sorted(micropython.LIBRARY.glob("*.py"))]
    version = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["version"]
    assert package["version"] == version
    assert micropython.run("unix", "import judder; print(judder.VERSION)").stdout.decode().strip() == version


def imported_modules(path):
    """The library's modules that this one imports, inside functions too."""
    names = set()
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
    return {name for name in names if name.startswith("judder.")}


def test_no_modules_import_each_other():
    imports = {f"judder.{path.stem}": imported_modules(path) for path in micropython.LIBRARY.glob("*.py")}
    assert {"judder.alarm", "judder.score"} <= imports["judder.detector"]
    graphlib.TopologicalSorter(imports).prepare()  # raises CycleError, which names the modules


def test_the_method_s_constants_are_the_laptop_s():
    ours = {
        name: value for name, value in runpy.run_path(micropython.LIBRARY / "constants.py").items() if name.isupper()
    }
    shared = {name: getattr(constants, name) for name in ours if hasattr(constants, name)}
    assert ours.keys() - shared.keys() <= {"MAD_TO_SIGMA", "SCORE_MAX"}
    assert {name: ours[name] for name in shared} == pytest.approx(shared)


def test_one_more_row_adds_a_field_to_the_serial_line_and_to_mqtt():
    source = (micropython.LIBRARY / "verdict.py").read_text()
    source = source.replace("\n)\nSLOTS", '\n    ("word", _TEXT, "word"),\n)\nSLOTS')
    script = """
from judder import messages, monitor, reals, verdict
from judder.line import Line
class Detector:
    score_real, anomalous, alert, word = reals.ONE, True, True, "hot"
    machine, level, rise_real, velocity_real = None, "changed", 0, None
    pieces = ["x ", "8-9 Hz", " up ", 12, " dB", ""]
class Sampler:
    def give_way(): pass
class Window:
    index, seconds, micros, detector = 7, 4, 20_000, Detector
values = [0] * len(verdict.SLOTS)
verdict.fill(values, Window)
for form in monitor._SERIAL, messages._JSON:
    form.write(line := Line(None, Sampler), values)
    print(line.buffer[: line.size].decode())
"""
    serial, mqtt = micropython.run("unix", script, {"judder/verdict.py": source.encode()}).stdout.decode().splitlines()
    assert serial.startswith(" index=7 time=4.020 score=1.00000 anomalous=1 alert=1 ")
    assert serial.endswith(' cause="x 8-9 Hz up 12 dB" level="changed" rise=0 word="hot"')
    payload = json.loads(f"{{{mqtt[1:]}}}")
    assert {"time": 4.02, "cause": "x 8-9 Hz up 12 dB", "rise": 0, "word": "hot"}.items() <= payload.items()
    assert not payload.keys() & {"machine", "velocity"}
