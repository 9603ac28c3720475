"""`select.poll`, for the one stream of peripherals.py."""

POLLIN = 1


class _Poller:
    def register(self, stream, events: int) -> None:
        self._stream, self._events = stream, ((stream, events),)

    def ipoll(self, timeout: int) -> tuple:
        return self._events if self._stream.any() else ()


poll = _Poller
