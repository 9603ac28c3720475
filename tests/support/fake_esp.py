"""Building firmware/src against tests/port/fakes, directly or through PlatformIO with no registry."""

import configparser
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.mcu import CORE, ROOT

PORT = ROOT / "firmware" / "src"
FAKES = ROOT / "tests" / "port" / "fakes"
WARNINGS = ["-Wall", "-Wextra", "-Werror"]
BOARDS = {  # PlatformIO's names: the chip, and the flags of its board file that the port reads
    "esp32dev": ("esp32", []),
    "featheresp32": ("esp32", ["-DARDUINO_FEATHER_ESP32"]),
    "esp32-s3-devkitc-1": ("esp32s3", []),
    "esp32-c3-devkitm-1": ("esp32c3", []),
}


def partitions():
    """Each one's (offset, size), by name."""
    lines = (ROOT / "firmware" / "partitions.csv").read_text().splitlines()
    rows = [line.split(",") for line in lines if not line.startswith("#")]
    return {row[0]: (int(row[3], 16), int(row[4], 16)) for row in rows}


def fake_flags(board, folder):
    """Compiler flags under which each header from ESP-IDF or TFLite Micro is a fake, by way of stubs in `folder`."""
    if not shutil.which("g++"):
        pytest.skip("no C++ compiler")
    included = {name for source in PORT.iterdir() for name in re.findall(r'#include "(.+)"', source.read_text())}
    for name in included | {"esp_timer.h"}:  # which the core's esp32/sampler_task.h includes
        if not name.startswith(("judder", "esp32/")) and not (PORT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(f'#include "fake_{"tflite" if "tensorflow" in name else "esp"}.h"\n')
    chip, flags = BOARDS[board]
    defines = [f"-DCONFIG_IDF_TARGET_{chip.upper()}=1", f"-DPARTITION_SIZE={partitions()['judder'][1]}"]
    return [*flags, *defines, f"-I{folder}", f"-I{FAKES}"]


def compile_port(board, folder, *flags, compiler="g++", only="*.cpp"):
    """Compile firmware/src, or `only` some of its files, in `folder`, with `flags` after the sources."""
    sources = sorted(PORT.glob(only))
    command = [compiler, "-std=gnu++2b", *WARNINGS, *fake_flags(board, folder), f"-I{CORE}", *sources, *flags]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def seed_platformio(folder):
    """The environment in which PlatformIO builds with no network: native as usual, the ESP32s against the fakes."""
    pytest.importorskip("platformio")
    pytest.importorskip("SCons")
    environment = {
        **os.environ,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PLATFORMIO_CORE_DIR": str(folder),
        "PLATFORMIO_SETTING_ENABLE_TELEMETRY": "no",
        "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true",
    }
    subprocess.run([ROOT / "tools" / "seed-platformio"], env=environment, check=True)
    project = configparser.ConfigParser()
    project.read(ROOT / "platformio.ini")
    package = {"name": "espressif32", "version": "0.0.1"}
    files = {
        ".piopm": {**package, "type": "platform", "spec": {"name": "espressif32", "uri": project["esp"]["platform"]}},
        "platform.json": {**package, "title": "fakes", "frameworks": {"arduino": {"script": "builder/arduino.py"}}},
    }
    for board, (chip, _) in BOARDS.items():
        build = {"mcu": chip, "f_cpu": "1L", "fakes": str(FAKES), "fake_flags": fake_flags(board, folder / "stubs")}
        files[f"boards/{board}.json"] = {
            "name": board,
            "url": "",
            "vendor": "",
            "frameworks": ["arduino"],
            "build": build,
            "upload": {"maximum_size": 1, "maximum_ram_size": 1},
        }
    platform = folder / "platforms" / "espressif32"
    for name, content in files.items():
        (platform / name).parent.mkdir(parents=True, exist_ok=True)
        (platform / name).write_text(json.dumps(content))
    (platform / "builder").mkdir()
    (platform / "builder" / "arduino.py").touch()
    shutil.copy(FAKES / "platformio_builder.py", platform / "builder" / "main.py")
    return environment
