"""A pty that behaves like a board's USB cable, and a running `judder` to watch it with."""

import os
import select
import signal
import subprocess
import threading
import time
from contextlib import suppress

import pytest

from support.cli import JUDDER

tty = pytest.importorskip("tty")


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return result


class Cable:
    """`port` is the laptop's end. The other is the virtual board's port, if given, and whatever `say` sends.

    Every line passes through `to_board` or `to_laptop`, which a test may replace. Returning None unplugs the cable.
    """

    def __init__(self, port, board=None):
        self.port = port
        self.to_board = self.to_laptop = lambda line: line
        self.heard = b""  # from the laptop
        self._board = os.open(board, os.O_RDWR | os.O_NOCTTY) if board else None
        if board:
            tty.setraw(self._board)
        self._ends = None
        self._lock = threading.RLock()
        self._closed = False
        self.plug()
        self._thread = threading.Thread(target=self._carry, daemon=True)
        self._thread.start()

    def plug(self):
        with self._lock:
            self._ends = os.openpty()
            tty.setraw(self._ends[1])
            os.set_blocking(self._ends[0], False)
            self.port.symlink_to(os.ttyname(self._ends[1]))

    def unplug(self):
        with self._lock:
            if self._ends:
                self.port.unlink()
                for end in self._ends:
                    os.close(end)
            self._ends = None

    def say(self, data):
        with self._lock, suppress(BlockingIOError):  # nobody is reading
            if data is None:
                self.unplug()
            elif self._ends:
                os.write(self._ends[0], data)

    def close(self):
        if self._closed:
            return
        self._closed = True
        self._thread.join()
        self.unplug()
        if self._board:
            os.close(self._board)

    def _carry(self):
        from_board = from_laptop = b""
        while not self._closed:
            laptop = self._ends and self._ends[0]
            with suppress(OSError):
                ready = select.select([end for end in (laptop, self._board) if end], [], [], 0.01)[0]
                if self._board in ready:
                    *lines, from_board = (from_board + os.read(self._board, 4096)).split(b"\n")
                    for line in lines:
                        self.say(self.to_laptop(line + b"\n"))
                with self._lock:
                    arrived = os.read(self._ends[0], 4096) if laptop in ready and self._ends else b""
                self.heard += arrived
                *lines, from_laptop = (from_laptop + arrived).split(b"\n")
                for line in lines:
                    if (passed := self.to_board(line + b"\n")) is None:
                        self.unplug()
                    elif self._board:
                        os.write(self._board, passed)


class Running:
    """`judder` in the background, with its output so far in `stdout` and `stderr`."""

    def __init__(self, folder, *arguments):
        self._paths = folder / "stdout", folder / "stderr"
        with self._paths[0].open("wb") as stdout, self._paths[1].open("wb") as stderr:
            self.process = subprocess.Popen(
                [*JUDDER, *map(str, arguments)],
                cwd=folder,
                stdout=stdout,
                stderr=stderr,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
            )

    @property
    def stdout(self):
        return self._paths[0].read_text()

    @property
    def stderr(self):
        return self._paths[1].read_text()

    def says(self, text, times=1):
        wait_until(lambda: self.stderr.count(text) >= times or self.process.poll() is not None)
        assert self.stderr.count(text) >= times, self.stderr

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.wait()

    def wait(self):
        return self.process.wait(120)

    def close(self):
        self.process.kill()
        self.process.wait()
