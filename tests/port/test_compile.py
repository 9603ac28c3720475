"""firmware/src fits the chip, and its build options are checked. test_run.py builds it for the other two boards."""

import itertools
import subprocess

import pytest

from support.fake_esp import compile_port, partitions
from support.mcu import MCU_HOME

STATIC_RAM, OTHERS_RAM = 124_580, 39_548  # bytes: what Arduino's ESP32 build allows, and what ESP-IDF takes of it
TFLITE_RAM = 9000  # its arena and interpreter, which against the fakes are optimised away


@pytest.mark.parametrize("board", ["esp32dev", "esp32-s3-devkitc-1"])
def test_it_compiles_to_xtensa_code_that_fits_the_static_ram(board, tmp_path):
    compiler = MCU_HOME / "bin" / "xt-g++"
    if not compiler.exists():
        pytest.skip("no Xtensa compiler: run tools/mcu/setup")
    done = compile_port(board, tmp_path, "-Os", "-c", compiler=compiler)
    assert done.returncode == 0, done.stderr
    totals = subprocess.check_output([MCU_HOME / "bin" / "xt-size", "-t", *tmp_path.glob("*.o")]).splitlines()[-1]
    assert sum(map(int, totals.split()[1:3])) <= STATIC_RAM - OTHERS_RAM - TFLITE_RAM


@pytest.mark.parametrize(
    ("board", "options", "linked"),
    [
        ("esp32dev", [], True),
        ("esp32dev", ["-DJUDDER_TFLITE=0"], False),
        ("esp32-s3-devkitc-1", [], True),
        ("esp32-c3-devkitm-1", [], False),
        ("esp32-c3-devkitm-1", ["-DJUDDER_TFLITE=1"], True),
    ],
)
def test_tflite_micro_is_an_option_that_is_on_where_there_is_an_fpu(board, options, linked, tmp_path):
    done = compile_port(board, tmp_path, "-S", *options, only="tflite.cpp")
    assert done.returncode == 0, done.stderr
    assert ("MicroInterpreter" in (tmp_path / "tflite.s").read_text()) == linked


def test_the_buzzer_led_and_mqtt_can_be_left_out(tmp_path):
    done = compile_port(
        "esp32dev", tmp_path, "-fsyntax-only", "-DJUDDER_BUZZER=-1", "-DJUDDER_LED=-1", "-DJUDDER_MQTT=0"
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("option", "file", "cause"),
    [
        ("-DJUDDER_SDA=34", "pins.cpp", "only an input"),
        ("-DJUDDER_LED=22", "pins.cpp", "on one pin"),
        ("-DJUDDER_CS=35", "spi.cpp", "only an input"),
        ("-DJUDDER_CS=25", "spi.cpp", "nothing else has"),
    ],
)
def test_a_wrong_pin_stops_the_build(option, file, cause, tmp_path):
    assert cause in compile_port("esp32dev", tmp_path, "-fsyntax-only", option, only=file).stderr


@pytest.mark.parametrize("option", ["-DJUDDER_CS=-1", "-DJUDDER_BUZZER=18"])
def test_spi_is_left_out_on_request_or_where_one_of_its_usual_pins_has_another_use(option, tmp_path):
    done = compile_port("esp32dev", tmp_path, "-S", "-O1", option, only="spi.cpp")
    assert done.returncode == 0, done.stderr
    assert "spi_device_transmit" not in (tmp_path / "spi.s").read_text()


def test_the_partitions_fit_4_mb_and_keep_clear_of_what_an_upload_writes():
    table, boot_app = (0x8000, 0x1000), (0xE000, 0x2000)
    spans = sorted([table, boot_app, *partitions().values(), (0x400000, 0)])
    assert spans[-1] == (0x400000, 0)
    assert all(offset + size <= following for (offset, size), (following, _) in itertools.pairwise(spans))
