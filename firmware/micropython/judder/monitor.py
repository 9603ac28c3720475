"""Gathers samples into windows, scores each and prints its verdict."""

from array import array

from judder.detector import Detector
from judder.health import OK
from judder.ring import copy_axis


class Monitor:
    """Observers get this after each window, whose `index`, start (`seconds`, `micros`), `samples` and `detector` it
    holds until they return."""

    def __init__(self, board, model) -> None:
        self.model, self.detector = model, Detector(model, 1)
        self.samples = array("h", range(model.window * len(model.axes)))
        self.index = self.seconds = self.micros = 0
        self.room = model.window  # samples
        self.duration = 0  # of a window, in microseconds
        self.scoring = self._judging = self._scored = self._timed = False
        self._board = board

    def gap(self) -> None:
        self.room, self._timed = self.model.window, False

    def reset(self) -> None:
        """Drops the evidence, and any alert."""
        self.gap()
        if self._scored:
            self._scored = False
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
        board.wind_clock()
        self.seconds, self.micros, self._timed = board.seconds, board.millis * 1000, True
        self._move_on(-int(behind * 1e6 / board.rate))
        if self.seconds < 0:
            self.seconds = self.micros = 0

    def _move_on(self, micros: int) -> None:
        self.micros += micros
        self.seconds += self.micros // 1_000_000
        self.micros %= 1_000_000

    def _begin_scoring(self) -> None:
        board = self._board
        self.room = self.model.window
        if board.health != OK:
            self._move_on(self.duration)
            return
        g_per_count = (board.source or board.setting).g_per_count
        if g_per_count != self.detector.g_per_count:
            self.detector.scale_for(g_per_count)
        self.scoring = self._scored = self._judging = True

    def step(self) -> None:
        """While `scoring`."""
        if self._judging:
            self._judging = self.detector.step(self.samples)
            return
        board = self._board
        self.scoring, self.index = False, board.windows
        board.windows += 1
        self._print(board.line, self.detector)
        for observer in board.on_window:
            observer(self)
        self._move_on(self.duration)

    def _print(self, line, detector) -> None:
        line.begin("window")
        line.whole(" index=", self.index)
        line.whole(" time=", self.seconds)
        line.whole(".", self.micros // 1000, 3)
        line.real(" score=", detector.score_real)
        line.text(
            " anomalous=1" if detector.anomalous else " anomalous=0", " alert=1" if detector.alert else " alert=0"
        )
        line.text(' cause="', detector.cause_axis)
        line.text(" ", detector.cause_label)
        line.text(" ", detector.cause_direction)
        line.text('"', "")
        line.send()
