"""Building the C firmware with PlatformIO, in a cached copy of the project."""

import os
import re
import secrets
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from judder.errors import JudderError
from judder.project import FIRMWARE, PROJECT, cache_folder

IMAGES = ("bootloader.bin", "partitions.bin", "firmware.bin")
DOWNLOAD_FAILED = re.compile(r"ConnectionError|HTTPClientError|HTTPS?ConnectionPool|No internet connection")


def build(
    board: str, model_header: str | None, pins: Mapping[str, int], progress: Callable[[str], None]
) -> dict[str, bytes]:
    """Build an environment of platformio.ini, and give each of IMAGES. `progress` gets PlatformIO's lines."""
    from platformio.package.lockfile import LockFile  # type: ignore[import-untyped]

    folder = cache_folder("platformio")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with LockFile(str(folder)):  # or two flashes at once could swap their models
            _copy_project(folder)
            options = {**{name.upper(): pin for name, pin in pins.items()}, "BUILD": f'"{secrets.token_hex(8)}"'}
            source = folder / "firmware" / "src"
            (source / "judder_build.h").write_text("".join(f"#define JUDDER_{k} {v}\n" for k, v in options.items()))
            if model_header is not None:
                (source / "judder_trained_model.h").write_text(model_header, encoding="utf-8")
            _run_platformio(folder, board, progress)
            return {name: (folder / "build" / board / name).read_bytes() for name in IMAGES}
    except OSError as error:
        raise JudderError(f"{error.filename}: {error.strerror}; set XDG_CACHE_HOME to another folder") from error


def _copy_project(folder: Path) -> None:
    """PlatformIO goes by content, so a fresh copy rebuilds only what has changed."""
    shutil.rmtree(folder / "firmware", ignore_errors=True)
    for source in [PROJECT / "platformio.ini", *FIRMWARE.rglob("*")]:
        if source.is_file() and source.name != "judder_trained_model.h":
            copy = folder / source.relative_to(PROJECT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)


def _run_platformio(folder: Path, board: str, progress: Callable[[str], None]) -> None:
    command = [sys.executable, "-m", "platformio", "run", "--environment", board]
    # The platform deletes and replaces parts of PlatformIO's folders, so it gets none of the user's. The core folder's
    # name is short because its deepest paths come near Windows's limit.
    environment = {name: value for name, value in os.environ.items() if not re.fullmatch(r"PLATFORMIO_\w+_DIR", name)}
    environment |= {"PLATFORMIO_CORE_DIR": str(cache_folder("pio")), "PLATFORMIO_BUILD_DIR": str(folder / "build")}
    environment["PYTHONUTF8"] = "1"
    environment.setdefault("PLATFORMIO_SETTING_ENABLE_TELEMETRY", "no")
    log = folder / "build.log"
    with (
        log.open("w", encoding="utf-8") as file,
        subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        for line in process.stdout or ():
            file.write(line)
            progress(line.strip())
    if process.returncode:
        raise JudderError(f"the build failed: {_cause(log.read_text(encoding='utf-8'))}; {log} has the details")


def _cause(output: str) -> str:
    """The first error, or else the last line."""
    lines = [line.strip() for line in output.splitlines() if line.strip()] or ["PlatformIO printed nothing"]
    cause = next((line for line in lines if re.search(r"(?i)error\b", line)), lines[-1])
    if "error: " in cause:  # the compiler's
        return cause.rpartition("error: ")[2]
    return f"{cause}; the first build needs the internet" if DOWNLOAD_FAILED.search(output) else cause
