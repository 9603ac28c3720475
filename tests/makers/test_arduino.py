"""`judder export --arduino`: arduino-builder builds each example from the ZIP, and it runs on a replayed fan."""

import re
import shutil
import subprocess
import zipfile
from functools import cache

import pytest

import judder
from judder.arduino import LIBRARY
from support import makers
from support.board import Board, fields
from support.cli import judder as cli
from support.cli import refusal
from support.examples import all_examples
from support.fake_esp import seed_platformio
from support.machines import recording, trained
from support.makers import FANS, fan_samples

EXAMPLES = ["ExportedModel", "LearnAtAButton", "OtherSensor"]
ARDUINO_HEADERS = ["Arduino.h", "Wire.h", "esp32-hal-i2c.h"]
SPIFFS_SIZE = 0x160000  # as in the IDE's default partition scheme
# Version 2 of the ESP32 core compiles C++11.
PLATFORM = """
name=Stand-in
version=1.0.0
flags=-c -MMD -Wall -Wextra -Werror -fsanitize=undefined -fno-sanitize-recover=all -DARDUINO_ARCH_{build.arch} INCLUDES
recipe.c.o.pattern=gcc {flags} -std=gnu99 {includes} "{source_file}" -o "{object_file}"
recipe.cpp.o.pattern=g++ {flags} -std=gnu++11 {includes} "{source_file}" -o "{object_file}"
recipe.preproc.macros=g++ {flags} -w -x c++ -E -CC {includes} "{source_file}" -o "{preprocessed_file_path}"
recipe.ar.pattern=ar rcs "{archive_file_path}" "{object_file}"
recipe.c.combine.pattern=g++ -fsanitize=undefined {object_files} CHIP -o "{build.path}/program"
"""


class Ide:
    """A sketchbook, and a board package whose core is the stand-in."""

    def __init__(self, folder):
        self.folder, package = folder, folder / "hardware" / "stand-in" / "esp32"
        self.core = package / "cores" / "esp32"
        self.chip = makers.compile_chip(folder / "chip", "arduino.cpp")
        makers.redirect(self.core, [*makers.IDF_HEADERS, *ARDUINO_HEADERS], "arduino.h")
        makers.redirect(folder / "libraries" / "Adafruit_MMA8451", ["Adafruit_MMA8451.h"], "arduino.h")
        recipes = PLATFORM.replace("INCLUDES", " ".join(makers.INCLUDES)).replace("CHIP", " ".join(map(str, self.chip)))
        (package / "platform.txt").write_text(recipes)
        (package / "boards.txt").write_text("dev.name=Dev\ndev.build.core=esp32\ndev.build.board=DEV\n")
        (folder / "build").mkdir()

    def add_zip(self, path):
        """Files that are there already keep their dates, so that they are not compiled again."""
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                installed = self.folder / "libraries" / name
                if not installed.exists() or installed.read_bytes() != archive.read(name):
                    archive.extract(name, self.folder / "libraries")

    def build(self, example):
        """Every example takes the same name in turn, so that the library is compiled only once."""
        sketch = self.folder / "Sketch" / "Sketch.ino"
        sketch.parent.mkdir(exist_ok=True)
        shutil.copyfile(self.folder / "libraries" / "judder" / "examples" / example / f"{example}.ino", sketch)
        folders = {"hardware": self.folder / "hardware", "libraries": self.folder / "libraries", "tools": self.core}
        command = ["arduino-builder", "-compile", "-fqbn=stand-in:esp32:dev", "-hardware=/usr/share/arduino-builder"]
        command += [*(f"-{key}={path}" for key, path in folders.items()), f"-build-path={self.folder / 'build'}"]
        done = subprocess.run([*command, sketch], capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return shutil.copy(self.folder / "build" / "program", self.folder / example)


@pytest.fixture(scope="module")
def ide(tmp_path_factory):
    if not shutil.which("arduino-builder"):
        pytest.skip("no arduino-builder")
    ide = Ide(tmp_path_factory.mktemp("ide"))
    ide.add_zip(judder.export_arduino(trained(), ide.folder / "judder.zip"))
    ide.built = cache(ide.build)
    return ide


@pytest.fixture
def flash(tmp_path, monkeypatch):
    monkeypatch.setenv("CHIP", str(tmp_path))
    (tmp_path / "spiffs").write_bytes(b"\xff" * SPIFFS_SIZE)
    return tmp_path / "spiffs"


def start(program, samples):
    board = Board([program])
    board.control("sensor msa301")
    board.feel(samples)
    return board


def printed(board, seconds):
    return b"".join(board.control(f"run {seconds}")).decode()


def hold_button(board):
    board.control("run 2")
    board.control("press 4")


def share_lit(board):
    return sum(board.world["led"] for _ in map(board.control, ["run 0.05"] * 20)) / 20


@pytest.mark.parametrize("kind", FANS)
def test_the_button_learns_the_led_shows_the_fault_and_the_model_outlasts_a_restart(ide, flash, kind, request):
    healthy, faulty = fan_samples(kind, request)
    with start(ide.built("LearnAtAButton"), healthy) as board:
        hold_button(board)
        [outcome] = fields(board.run(320), "outcome")
        assert outcome["code"] == "ok"
    with start(ide.built("LearnAtAButton"), healthy) as board:
        heard = board.run(60)
        assert {window["alert"] for window in fields(heard, "window")} == {"0"}
        status = fields(heard, "status")[-1]
        assert (status["model"], status["lost"], status["board"]) == (outcome["model"], "0", "a4cf12c0ffee")
        assert share_lit(board) < 0.2
        board.feel(faulty)
        board.control("run 30")
        assert share_lit(board) == 1


@pytest.mark.parametrize("formatted", ["before", "after"])
def test_a_file_system_in_the_partition_is_left_alone(ide, flash, formatted, request):
    def format_partition():
        with flash.open("r+b") as file:
            file.write(b"\x01\0\0\0\xf0\x0f\xff\xf7littlefs")
        return flash.read_bytes()

    content = formatted == "before" and format_partition()
    with start(ide.built("LearnAtAButton"), fan_samples("synthetic", request)[0]) as board:
        board.control("run 1")
        content = content or format_partition()
        hold_button(board)
        assert [outcome["code"] for outcome in fields(board.run(320), "outcome")] == ["storage"]
    assert flash.read_bytes() == content


@pytest.mark.parametrize("kind", FANS)
def test_an_exported_model_alerts_on_the_fault_and_names_a_dead_sensor(ide, flash, kind, request):
    healthy, faulty = fan_samples(kind, request)
    judder.train(recording(healthy)).save(model := flash.with_name("fan.judder"))
    cli("export", model, "--arduino", "-o", flash.with_name("fan.zip"))
    ide.add_zip(flash.with_name("fan.zip"))
    with start(ide.build("ExportedModel"), healthy) as board:
        board.control("run 3")
        assert {line.split()[0] for line in printed(board, 60).splitlines()} == {"Score"}
        board.control("fault unplugged")
        assert "Not watching: no sensor answers" in printed(board, 2)
        board.control("clear unplugged")
        board.feel(faulty)
        assert re.match(r"ALERT: \w", printed(board, 30).splitlines()[-1])


def test_another_librarys_sensor_is_learned_and_watched(ide, flash, request):
    healthy, faulty = fan_samples("synthetic", request)
    with start(ide.built("OtherSensor"), healthy) as board:
        hold_button(board)
        assert printed(board, 400) == ""
        board.feel(faulty)
        assert "ALERT: " in printed(board, 30)


def test_platformio_takes_the_folder_as_a_dependency(tmp_path, flash):
    environment = seed_platformio(tmp_path / "pio")
    [settings] = [each.text for each in all_examples() if (each.page, each.language) == ("docs/arduino.md", "ini")]
    dependency = re.search(r"lib_deps.*", settings)[0].replace("../judder/firmware/lib/judder", str(LIBRARY))
    chip = makers.compile_chip(tmp_path / "chip", "arduino.cpp")
    makers.redirect(tmp_path / "core", [*makers.IDF_HEADERS, *ARDUINO_HEADERS], "arduino.h")
    flags = " ".join([*makers.INCLUDES, f"-I{tmp_path / 'core'}", "-DARDUINO_ARCH_ESP32", *(f"-Wl,{o}" for o in chip)])
    (tmp_path / "platformio.ini").write_text(f"[env:pc]\nplatform = native\n{dependency}\nbuild_flags = {flags}\n")
    (tmp_path / "src").mkdir()
    shutil.copy(LIBRARY / "examples" / "LearnAtAButton" / "LearnAtAButton.ino", tmp_path / "src" / "main.cpp")
    done = subprocess.run(["pio", "run"], cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    with Board([tmp_path / ".pio" / "build" / "pc" / "program"]) as board:
        assert fields(board.run(1), "boot")


def test_the_zip_is_one_folder_with_short_examples_and_a_model_only_if_given(tmp_path):
    def contents(path):
        with zipfile.ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    cli("export", "--arduino", "-o", tmp_path / "plain.zip")
    plain, full = contents(tmp_path / "plain.zip"), contents(judder.export_arduino(trained(), tmp_path / "full.zip"))
    sketches = [f"judder/examples/{name}/{name}.ino" for name in EXAMPLES]
    assert {name.split("/")[0] for name in full} == {"judder"}
    assert "judder/library.properties" in plain
    assert full.keys() - plain.keys() == {"judder/src/judder_trained_model.h", sketches[0]}
    assert [name for name in full if name.endswith(".ino")] == sketches
    assert max(full[name].count(b"\n") for name in sketches) < 40


def test_bad_arguments_get_one_line(tmp_path):
    assert "ends in .zip" in refusal("export", "--arduino", "-o", tmp_path)
    assert "no model" in refusal("export", "-o", tmp_path)
