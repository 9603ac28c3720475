"""The world's clock as the ESP32's `time`, whose ticks wrap at 2^30."""

import world
from micropython import const

_MASK = const((1 << 30) - 1)
_HALF = const(1 << 29)
_micros = world.micros
_last = _elapsed = 0


def ticks_us() -> int:
    return _micros() & _MASK


def ticks_ms() -> int:
    global _last, _elapsed
    now = _micros()
    _elapsed += now - _last & 0xFFFFFFFF
    _last = now
    return _elapsed // 1000 & _MASK


def ticks_add(ticks: int, delta: int) -> int:
    if not -_HALF < delta < _HALF:
        raise OverflowError("ticks interval overflow")
    return ticks + delta & _MASK


def ticks_diff(later: int, earlier: int) -> int:
    return (later - earlier + _HALF & _MASK) - _HALF


def sleep_us(micros: int) -> None:
    if not world.sleep(micros):
        raise world.PowerCut


def sleep_ms(millis: int) -> None:
    sleep_us(1000 * millis)


def restart() -> None:
    """Milliseconds count from the reset."""
    global _last, _elapsed
    _last, _elapsed = _micros(), 0
