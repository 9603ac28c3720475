"""Gathers samples into windows, scores each and prints its verdict."""

from array import array

from judder.detector import Detector  # the largest first, as in judder.board

# isort: split
from judder import verdict
from judder.health import OK
from judder.ring import copy_axis

_SERIAL = verdict.Format(" %s=", ("0", "1"))


class Monitor:
    """The `on_window` callbacks get this. Until they return, it holds the window's `index`, its start (`seconds` and
    `micros`), its `samples`, the `detector`, and the `verdict` as judder.verdict lists it."""

    def __init__(self, board, model) -> None:
        self.samples = array("h", range(model.window * len(model.axes)))  # before small objects split the wide gaps
        self.model, self.detector = model, Detector(model, 1, board.work_buffer)
        self.index = self.seconds = self.micros = 0
        self._end_seconds = self._end_micros = 0  # of the last window that was scored
        self.verdict = [0] * len(verdict.SLOTS)
        self.room = model.window  # samples
        self.duration = 0  # of a window, in microseconds
        self.scoring = self._detecting = self._scored = self._timed = False
        self._board = board

    def gap(self) -> None:
        self.room, self._timed = self.model.window, False

    def reset(self) -> None:
        """Drops the evidence, and any alert."""
        self.gap()
        if self._scored:
            self._scored = self.verdict[verdict.LEVEL] = False
            self.detector.forget()

    def take(self, sampler, count: int) -> int:
        """Takes up to `count` samples from the ring, and gives how many."""
        if not self._timed:
            self._time_first_sample(sampler.waiting() - 1)
        axes, window = self.model.axes, self.model.window
        count = min(count, self.room)
        for i in range(len(axes)):
            copy_axis(sampler.ring, sampler.taken, count, axes[i], self.samples, (i + 1) * window - self.room, 1)
        self.room -= count
        if not self.room:
            self._begin_scoring()
        return count

    def _time_first_sample(self, behind: int) -> None:
        """It is as old as the queue behind it is long. Later windows follow from the rate."""
        board = self._board
        board.update_uptime()
        self.seconds, self.micros, self._timed = board.seconds, board.millis * 1000, True
        self._advance_time(-int(behind * 1e6 / board.rate))
        if self.seconds < 0:
            self.seconds = self.micros = 0

    def _advance_time(self, micros: int) -> None:
        self.micros += micros
        self.seconds += self.micros // 1_000_000
        self.micros %= 1_000_000

    def _begin_scoring(self) -> None:
        board = self._board
        self.room = self.model.window
        if board.health != OK:
            self._advance_time(self.duration)
            return
        g_per_count = (board.source or board.setting).g_per_count
        if g_per_count != self.detector.g_per_count:
            self.detector.scale_for(g_per_count)
        if self._scored:
            seconds = min(self.seconds - self._end_seconds, 3600)  # more might not fit a small int
            self.detector.pause(1000 * seconds + (self.micros - self._end_micros) // 1000)
        self.scoring = self._scored = self._detecting = True

    def step(self) -> None:
        """While `scoring`."""
        if self._detecting:
            self._detecting = self.detector.step(self.samples)
            if not self._detecting:
                self.index = self._board.windows
                verdict.fill(self.verdict, self)
            return
        board = self._board
        self.scoring = False
        board.windows += 1
        _SERIAL.write(board.line.begin("window"), self.verdict)
        board.line.send()
        for callback in board.on_window:
            callback(self)
        self._advance_time(self.duration)
        self._end_seconds, self._end_micros = self.seconds, self.micros
