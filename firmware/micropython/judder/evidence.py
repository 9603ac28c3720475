"""Whether the vibration has changed, from the scores of the recent windows. Mirrors detect/evidence.c.

A gross change shows in a vote. A subtle one shows when the average of recent deviations scores high.
"""

from judder import constants
from judder.reals import ONE, from_float, over, to_int
from judder.vectors import clear

_BIAS = const(1 << 30)  # see judder.vectors
_HISTORY_MAX = const(32000)  # 256ths of a spread, to fit 16 bits
_RELEASE = from_float(constants.RELEASE)


@micropython.viper
def _average(deviations: ptr32, history: ptr16, to: ptr32, first: int, count: int, slot: int, weight: int):
    """Takes an axis's deviations, times a Q30 weight, into its history, where 256 is one spread. Writes the means."""
    bias = int(_BIAS)
    windows = int(constants.AVERAGED)
    per_window = (65536 + windows // 2) // windows
    for i in range(count):
        value = deviations[first + i] - bias
        rest = ((value >> 15) * (weight & 0x7FFF) >> 1) + ((value & 0x7FFF) * (weight >> 15) >> 1)
        value = ((value >> 15) * (weight >> 15) + (rest >> 14) + 128) >> 8
        value = _HISTORY_MAX if value > _HISTORY_MAX else -_HISTORY_MAX if value < -_HISTORY_MAX else value
        at = i * windows
        history[at + slot] = value
        value = -0x8000 * windows
        end = at + windows
        while at < end:
            value += history[at] ^ 0x8000
            at += 1
        to[first + i] = (value * per_window >> 8) + bias


@micropython.viper
def _count_bits(bits: int) -> int:
    count = 0
    while bits:
        count += bits & 1
        bits >>= 1
    return count


class Evidence:
    """The caller sets `score`: that of the average, as a real in thresholds. It is not needed if the vote `carried`."""

    def __init__(self, model) -> None:
        self._count = model.bands + 1  # features of an axis
        # One for each axis, since a fragmented heap may have no gap for them all.
        self._histories = [bytearray(2 * constants.AVERAGED * self._count) for _ in model.axes]
        self.forget()

    def forget(self) -> None:
        for history in self._histories:
            clear(history)
        self.votes = 0  # a bit for each window, the newest lowest
        self._slot = self.score = 0
        self.in_a_row = self.carried = False

    def add(self, scorer, average) -> None:
        """Takes the window that was just scored, and writes the `average` deviations."""
        weight = to_int(over(ONE, max(scorer.score, ONE)), 30)  # a wild window counts less
        for axis in range(len(self._histories)):
            first = axis * self._count
            _average(scorer.deviations, self._histories[axis], average, first, self._count, self._slot, weight)
        self._slot = (self._slot + 1) % constants.AVERAGED
        self.votes = (self.votes << 1 | (scorer.score > ONE)) % (1 << constants.VOTES_CAST)
        self.in_a_row = not ~self.votes % (1 << constants.IN_A_ROW)
        self.carried = self.in_a_row or _count_bits(self.votes) >= constants.VOTES_NEEDED

    def changed(self, alert: bool) -> bool:
        """During an `alert`, less is enough."""
        if alert:
            return self.carried or self.votes % (1 << constants.QUIET_WINDOWS) > 0 or self.score > _RELEASE
        return self.carried or self.score > ONE
