"""The C of the tests and tools compiles with no warning. The firmware and the C++ do so wherever they are run."""

import shutil
import subprocess

import pytest

from support import mcu, micropython

SOURCES = sorted(
    path.relative_to(mcu.ROOT).as_posix() for folder in ("tests", "tools") for path in (mcu.ROOT / folder).rglob("*.c")
)
SOURCES.remove("tests/port/listeners.c")  # its own test compiles it so, around an example from the docs
FOR_THE_CHIP = {"tools/mcu/start.c", "tools/mcu/divide64.c", "tools/micropython/chip/main.c"}
GENERATED = "#define FEATURES 3\nfloat model_predict(const float *features, int count);\n"  # as emlearn's is


@pytest.mark.parametrize("source", SOURCES)
def test_it_compiles_with_no_warning(source, tmp_path):
    compiler = mcu.MCU_HOME / "bin" / "xt-gcc" if source in FOR_THE_CHIP else "gcc"
    if not shutil.which(compiler):
        pytest.skip(f"no {compiler}: install gcc, and run tools/mcu/setup")
    (tmp_path / "generated.h").write_text(GENERATED)
    flags = [*mcu.FLAGS, "-O1", "-DWINDOW=128", "-I.", f"-I{(mcu.ROOT / source).parent}"]
    if source.startswith("tools/micropython"):
        if not (micropython.BUILT / "esp32" / "micropython").exists():
            pytest.skip("no MicroPython for the chip: run tools/micropython/setup")
        flags += ["-isystem", micropython.BUILT / "source", "-isystem", micropython.BUILT / "esp32"]
    done = subprocess.run([compiler, *flags, "-S", mcu.ROOT / source], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
