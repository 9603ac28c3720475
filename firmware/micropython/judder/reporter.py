"""Says how the board is: in lines, on the buzzer and LED, and to the `on_status` callbacks."""

from judder import VERSION, health
from judder.verdict import LEVEL, MACHINE

_STATUS_SECONDS = const(5)
# The LED in each sixteenth of a second, lowest bit first.
_BLINKS = {"starting": 0, "monitoring": 1, "recording": 5, "no-model": 0xFF, "unsuited": 0xFF, "fault": 0x3333}


class Reporter:
    def __init__(self, board, wiring) -> None:
        self._board, self._wiring = board, wiring
        self._identity = " protocol=1 board=%s runtime=micropython reset=%s" % (wiring.board_id, wiring.reset)
        self._state, self._status_due = "starting", _STATUS_SECONDS
        self._buzzer = self._led = None

    def boot(self) -> None:
        line = self._board.line.begin("boot")
        line.text(self._identity, " firmware=" + VERSION)
        line.send()

    def sensor(self) -> None:
        board, line = self._board, self._board.line.begin("sensor")
        line.text(" health=", health.WORDS[board.health])
        line.quoted(" name=", board.sensor_name())
        if board.health != health.OK:
            line.quoted(" reason=", board.reason())
        line.send()

    def status(self) -> None:
        board, line = self._board, self._board.line.begin("status")
        line.text(self._identity)
        line.integer(" uptime=", board.seconds)
        line.text(" state=", board.state())
        line.quoted(" sensor=", board.sensor_name())
        line.text(" health=", health.WORDS[board.health])
        line.text(" rate=", board.rate_text)
        line.text(" range=", board.range_text)
        line.integer(" lost=", board.lost)
        line.integer(" clipped=", board.sampler.clipped)
        line.text(" model=", board.monitor.model.id if board.monitor else "none")
        if verdict := board.verdict():  # there is no `reason` then, so these fit the line
            if verdict[MACHINE]:
                line.text(" machine=", verdict[MACHINE])
            line.text(" level=", verdict[LEVEL])
        line.text(" origin=", board.origin)
        line.text(" alert=", "1" if board.alert() else "0")
        if board.name:
            line.text(" name=", board.name)
        if reason := board.reason():
            line.quoted(" reason=", reason)
        line.send()
        for callback in board.on_status:
            callback(board)

    def update(self) -> None:
        """Reports whatever has changed or is due."""
        board, state = self._board, self._board.state()
        if state != self._state or board.seconds >= self._status_due:
            self._state, self._status_due = state, board.seconds + _STATUS_SECONDS
            self.status()
        # The buzzer outlasts a sensor fault: the machine may be what shook the sensor loose.
        buzzer = board.alert() and state != "recording"
        led = (buzzer and state == "monitoring") or _BLINKS[state] >> board.millis * 16 // 1000 & 1
        if buzzer != self._buzzer or led != self._led:
            self._buzzer, self._led = buzzer, led
            self._wiring.indicate(buzzer, led)
