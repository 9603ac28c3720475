"""Puts a line of docs/protocol.md together, with no allocation."""

from array import array

from judder import reals

_LINE_MAX = const(384)
_BODY_MAX = const(_LINE_MAX - 8)  # less the checksum and the ending
_POWERS = tuple(10**places for places in range(10))
_TEN = reals.real(10, 0)
_SIX_DIGITS = reals.real(100_000, 0)
_SEVEN_DIGITS = reals.real(1_000_000, 0)
_BASE64 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"


def _crc_of_nibble(crc: int) -> int:
    for _ in range(4):
        crc = crc >> 1 ^ (crc & 1) * 0xEDB88320
    return crc


_CRCS = array("I", map(_crc_of_nibble, range(16)))  # binascii.crc32 gives a big int, which allocates


@micropython.viper
def _copy(to: ptr8, at: int, text: ptr8) -> int:
    """MicroPython ends every str with a zero byte, which is quicker to look for than `len` is to call."""
    i = 0
    while text[i] and at + i < _BODY_MAX:
        to[at + i] = text[i]
        i += 1
    return at + i


@micropython.viper
def _decimal(to: ptr8, at: int, value: int, digits: int) -> int:
    rest = value
    count = 0
    while rest or count < digits:
        rest //= 10
        count += 1
    if count > _BODY_MAX - at:
        return at
    for i in range(count):
        to[at + count - 1 - i] = 48 + value % 10
        value //= 10
    return at + count


@micropython.viper
def _base64(to: ptr8, at: int, data: ptr8, count: int) -> int:
    """For a count that is a multiple of 3."""
    digits = ptr8(_BASE64)
    i = 0
    while i < count and at + 4 <= _BODY_MAX:
        bits = data[i] << 16 | data[i + 1] << 8 | data[i + 2]
        to[at] = digits[bits >> 18]
        to[at + 1] = digits[bits >> 12 & 63]
        to[at + 2] = digits[bits >> 6 & 63]
        to[at + 3] = digits[bits & 63]
        at += 4
        i += 3
    return at


@micropython.viper
def _add_checksum(text: ptr8, size: int) -> int:
    table = ptr32(_CRCS)
    crc = uint(0xFFFFFFFF)
    for i in range(size):
        crc ^= uint(text[i])
        crc = crc >> 4 ^ uint(table[crc & 15])
        crc = crc >> 4 ^ uint(table[crc & 15])
    text[size] = 32
    text[size + 1] = 42
    for i in range(4):
        digit = 15 - (int(crc >> 12 - 4 * i) & 15)
        text[size + 2 + i] = digit + (48 if digit < 10 else 87)
    text[size + 6] = 13
    text[size + 7] = 10
    return size + 8


class Line:
    """`begin`, add pieces, `send`. A prefix holds any space, key and equals sign; all text is printable ASCII.

    A line takes longer than a step may, so it gives way to the sampler before each of its slow parts.
    """

    def __init__(self, terminal, sampler) -> None:
        self._terminal, self._sampler, self.buffer, self.size = terminal, sampler, bytearray(_LINE_MAX), 0

    def begin(self, word: str):
        """Gives this line, to add to."""
        self._sampler.give_way()
        self.size = _copy(self.buffer, 0, word)
        return self

    def text(self, prefix: str, text: str = "") -> None:
        self.size = _copy(self.buffer, _copy(self.buffer, self.size, prefix), text)

    def quoted(self, prefix: str, text: str) -> None:
        """In quotes, if it needs them."""
        if text and " " not in text:
            self.text(prefix, text)
        else:
            self.text(prefix, '"')
            self.text(text, '"')

    def words(self, prefix: str, words: list, first: int, count: int) -> None:
        """Strings and whole numbers, end to end and in quotes."""
        at = _copy(self.buffer, _copy(self.buffer, self.size, prefix), '"')
        for i in range(first, first + count):
            word = words[i]
            at = _decimal(self.buffer, at, word, 1) if isinstance(word, int) else _copy(self.buffer, at, word)
        self.size = _copy(self.buffer, at, '"')

    def integer(self, prefix: str, value: int, least_digits: int = 1) -> None:
        self.size = _decimal(self.buffer, _copy(self.buffer, self.size, prefix), min(value, 0x3FFFFFFF), least_digits)

    def real(self, prefix: str, value: int) -> None:
        """Six digits of one of judder.reals."""
        self._sampler.give_way()
        places = 0  # the value is its digits over ten to this power
        while value >= _SEVEN_DIGITS:
            value, places = reals.over(value, _TEN), places - 1
        while 0 < value < _SIX_DIGITS:
            step = max(1, min((_SIX_DIGITS - value >> 22) * 3 // 10, 6))  # ten is less than 10/3 doublings
            value, places = reals.times(value, reals.real(_POWERS[step], 0)), places + step
        value = reals.to_int(value, 0)
        if 0 < places <= 9:
            self.integer(prefix, value // _POWERS[places])
            self.integer(".", value % _POWERS[places], places)
        else:
            self.integer(prefix, value)
            if places:
                self.integer("e" if places < 0 else "e-", abs(places))

    def base64(self, prefix: str, data, size: int) -> None:
        self.size = _base64(self.buffer, _copy(self.buffer, self.size, prefix), data, size)

    def send(self) -> bool:
        """False if there was no room for it."""
        self._sampler.give_way()
        return self._terminal.queue(self.buffer, _add_checksum(self.buffer, self.size))
