"""A virtual board seen as a black box: control lines and commands go in, protocol lines come out."""

import base64
import subprocess
import time
from functools import cache

import numpy as np

from judder.board import protocol
from judder.board.pushing import model_id
from judder.virtual import VirtualBoard
from judder.virtual.building import NATIVE, compile_cached
from judder.virtual.replays import Replay
from support import micropython
from support.cli import JUDDER
from support.mcu import SANITISERS, sanitised_core

SENSORS = ("msa301", "mpu6050", "adxl345", "lis3dh")
CHUNK = 144


@cache
def sanitised_board():
    sources = [sanitised_core(), *NATIVE.rglob("*.c")]
    return compile_cached("board", sources, ["-Wall", "-Wextra", "-Werror", *SANITISERS])


# What starts each firmware in the emulated world.
RUNTIMES = {
    "c": lambda: [sanitised_board()],
    "micropython": micropython.virtual_board,
}


def fields(lines, word):
    return [line.fields for line in lines if line.word == word]


def healths(lines):
    return [sensor["health"] for sensor in fields(lines, "sensor")]


def streamed(lines):
    """A recording's sample indices, and its samples in g."""
    [header] = fields(lines, "recording")
    indices, counts = [], []
    for line in fields(lines, "samples"):
        counts.append(np.frombuffer(base64.b64decode(line["data"], validate=True), "<i2").reshape(-1, 3))
        indices.append(int(line["index"]) + np.arange(len(counts[-1])))
    return np.concatenate(indices), np.concatenate(counts) * float(header["scale"])


def push_lines(image):
    chunks = [
        protocol.build("chunk", offset=offset, data=base64.b64encode(image[offset : offset + CHUNK]).decode())
        for offset in range(0, len(image), CHUNK)
    ]
    return [protocol.build("push", size=len(image)), *chunks, protocol.build("commit", id=model_id(image))]


class Board(VirtualBoard):
    """In virtual time, so every run is the same."""

    replays = 0

    def feel(self, samples, rate=200.0):
        """Loop these samples, in g, from now on."""
        self.replays += 1
        replay = Replay(self.folder / f"replay{self.replays}", "xyz")
        replay.add(np.asarray(samples, float))
        self.control(f"replay {rate} 1 {replay.path.name}")

    def run(self, seconds):
        """The lines printed meanwhile, each of which must be well formed."""
        output = self.control(f"run {seconds}")
        lines = [protocol.parse(raw) for raw in output]
        assert all(lines), output
        assert all(raw.endswith(b"\r\n") and len(raw) <= protocol.LINE_MAX for raw in output)
        return lines

    def type(self, data):
        data = data if isinstance(data, bytes) else f"{data}\n".encode()
        for start in range(0, len(data), 1000):
            self.control(f"bytes {data[start : start + 1000].hex()}")

    def ask(self, command):
        """The reply. `heard` has all that was printed while waiting for it."""
        self.type(command)
        self.heard = []
        for _ in range(100):
            self.heard += self.run(0.02)
            for line in self.heard:
                if line.word in ("ok", "error", "boot") or (line.word == "status" and command == "status"):
                    return line
        raise AssertionError(f"no reply to {command!r}")

    def status(self):
        return self.ask("status").fields

    def push(self, image):
        """The reply to `commit`, or to the first step that did not succeed."""
        for line in push_lines(image):
            if (reply := self.ask(line)).word != "ok":
                break
        return reply

    def restart(self, seconds=1):
        self.control("reset")
        return self.run(seconds)


class Served:
    """`judder simulate --serve`, as a user runs it. `port` is its pty."""

    def __init__(self, *arguments):
        self.process = subprocess.Popen(
            [*JUDDER, "simulate", *map(str, arguments), "--serve", "--control"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.port = self.process.stdout.readline().strip()
        assert self.port

    def control(self, line):
        print(line, file=self.process.stdin, flush=True)
        assert self.process.stdout.readline() == "ok\n"

    def close(self):
        self.process.terminate()
        self.process.communicate(timeout=60)


def read_until(port, word, **wanted):
    """Lines from a pyserial port, up to the first that has this word (or one of these) and these fields."""
    lines, deadline = [], time.monotonic() + 60
    while time.monotonic() < deadline:
        if line := protocol.parse(port.readline()):
            lines.append(line)
            if line.word in ([word] if isinstance(word, str) else word) and wanted.items() <= line.fields.items():
                return lines
    raise AssertionError(f"no {word} with {wanted} in {lines[-5:]}")
