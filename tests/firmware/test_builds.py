"""What the core needs of a chip, and the other ways in which the virtual board is built."""

import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from judder.board import protocol
from judder.project import CORE
from judder.virtual.building import NATIVE, compile_cached
from support import mcu
from support.board import fields, model_id
from support.machines import fan, recording, trained

HERE = Path(__file__).parent
SOURCES = sorted(CORE.rglob("*.c"))


def test_the_core_calls_no_allocator_and_keeps_no_state_of_its_own(tmp_path):
    if sys.platform != "linux" or not shutil.which("nm"):
        pytest.skip("needs GNU nm")
    linked = tmp_path / "core.o"
    flags = ["-std=c11", "-fno-pic", "-fno-stack-protector", f"-I{CORE}"]
    subprocess.run(["cc", *flags, "-r", *SOURCES, "-o", linked], check=True)
    symbols = [line.split()[-2:] for line in subprocess.check_output(["nm", linked], text=True).splitlines()]
    assert ["T", "judder_poll"] in symbols
    assert [name for kind, name in symbols if kind in "bBdDC"] == []
    assert [name for kind, name in symbols if kind == "U" and not name.startswith(("mem", "str", "__"))] == []


@pytest.mark.parametrize("chip", mcu.CHIPS)
def test_the_whole_core_scores_on_the_chip_within_its_ram(chip, tmp_path):
    model, samples = trained(), fan(2560, unbalance=np.arange(2560) > 1000, seed=1)
    image = model.image()
    program = mcu.build(chip, [HERE / "whole_core.c", *SOURCES], tmp_path)
    given = struct.pack("<II", len(image), samples.size) + image + np.rint(samples * 2048).astype("<i2").tobytes()
    *lines, memory = program.run(given).stdout.splitlines()
    scores = [float(window["score"]) for window in fields(map(protocol.parse, lines), "window")]
    assert scores == pytest.approx(model.score(recording(samples)).score, rel=0.01)
    assert sum(map(int, protocol.parse(memory).fields.values())) <= 42 * 1024


def test_numbers_keep_six_digits_over_their_whole_range(tmp_path):
    random = np.random.default_rng(0)
    edges = [0, 1, 0.1, 999999.6, 99999.96, 9.999996, 1e6, 1e-9, 1e30, 3.4e38]
    values = np.r_[edges, 10 ** random.uniform(-37, 38, 3000), random.uniform(-20, 20, 3000)].astype("<f4")
    program = mcu.build("native", [HERE / "print_reals.c", CORE / "protocol" / "line.c"], tmp_path)
    printed = program.run(values.tobytes()).stdout.decode().split()
    assert printed[:3] == ["0", "1", "0.1"]
    assert list(map(float, printed)) == pytest.approx(values.tolist(), rel=6e-6, abs=0)


def test_the_sampler_and_the_loop_share_nothing_unguarded():
    if sys.platform != "linux":
        pytest.skip("ThreadSanitizer is run on Linux")
    program = compile_cached("threads", [HERE / "two_threads.c", *SOURCES], ["-O1", "-fsanitize=thread", "-pthread"])
    # ThreadSanitizer cannot start under the wide address randomisation of recent kernels.
    plain = subprocess.run(["setarch", "-R", "true"], check=False, capture_output=True).returncode
    done = subprocess.run([*([] if plain else ["setarch", "-R"]), program], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_model_header_can_be_compiled_in(tmp_path):
    (tmp_path / "judder_trained_model.h").write_text(trained().header())
    program = mcu.build("native", [*NATIVE.rglob("*.c"), mcu.sanitised_core()], tmp_path, [f"-I{tmp_path}", "-O0"]).path
    output = subprocess.check_output([program, "sensor mpu6050", "run 6"], stdin=subprocess.DEVNULL)
    status = fields(filter(None, map(protocol.parse, output.splitlines())), "status")[-1]
    assert (status["model"], status["origin"]) == (model_id(trained().image()), "built-in")


@pytest.mark.skipif(os.name != "posix", reason="builds a shared library")
def test_the_world_stands_alone_as_a_shared_library():
    library = compile_cached("world", list((NATIVE / "world").glob("*.c")), ["-shared", "-fPIC"])
    firmware = f"""if True:
        import ctypes
        world, answer = ctypes.CDLL({str(library)!r}), ctypes.create_string_buffer(1)
        assert world.world_power_on()
        world.world_bus_open()
        assert world.world_bus_transfer(0x53, bytes(1), 1, answer, 1) == 0 and answer.raw == bytes([0xE5])
        while world.world_sleep(1000): pass
    """
    output = subprocess.check_output([sys.executable, "-c", firmware], input="sensor adxl345\nrun 2\n", text=True)
    assert output.splitlines()[-1].startswith("# ok time=2.00")
