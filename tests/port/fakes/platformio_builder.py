"""Stands in for the espressif32 platform's builder: firmware.bin is the port, built for this PC against the fakes."""

import shutil
from pathlib import Path

from SCons.Script import DefaultEnvironment

env = DefaultEnvironment()
board = env.BoardConfig()
env.Replace(CC="gcc", CXX="g++")
env.Append(CCFLAGS=board.get("build.fake_flags"), LIBS=["m"])
env.BuildSources("$BUILD_DIR/fakes", board.get("build.fakes"), "+<*.cpp>")


def write_images(target, source, env):
    bootloader, partitions, firmware = (Path(str(path)) for path in target)
    bootloader.write_text(f"bootloader for {board.get('build.mcu')}".ljust(32))
    partitions.write_bytes(Path(board.get("build.partitions")).read_bytes())
    shutil.copy(str(source[0]), firmware)


images = [f"$BUILD_DIR/{name}.bin" for name in ("bootloader", "partitions", "firmware")]
env.Default(env.Command(images, env.BuildProgram(), write_images))
