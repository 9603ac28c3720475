"""The whole firmware.

It samples with no timer and no thread, since MicroPython runs neither during viper code, a collection or a write.
Instead all work comes in short steps, with the sensor read between them, and it makes almost no garbage.
"""

import gc
from time import ticks_diff, ticks_ms, ticks_us

from judder.heap import Packed

with Packed():
    # The largest module comes first. What is kept of a module lies scattered above the heap that compiling it took.
    from judder.sampler import Sampler

    # isort: split
    from judder.monitor import Monitor

    # isort: split
    from judder import health, plan
    from judder.commands import COMMANDS
    from judder.console import Console
    from judder.line import Line
    from judder.model import ImageError
    from judder.recorder import Recorder
    from judder.reporter import Reporter
    from judder.ring import MARKER, RING, run_length
    from judder.store import Store
    from judder.terminal import Terminal
    from judder.verdict import LEVEL

_LONGEST_WAIT = const(20_000)  # microseconds
_SPARE_ENTRIES = const(16)  # in a ring that is about to overflow
_CONSOLE_POLL = const(5)  # milliseconds between polls of a quiet console
_TICK = const(31)  # milliseconds between updates of what changes slowly: half of the LED's step
_RUN = const(32)  # samples taken from the ring in a step
_FROZEN_AFTER = const(100)  # equal samples on all three axes; a live sensor's noise breaks such a run far sooner
_POSITIONS = const((1 << 29) - 1)  # a larger number would allocate
_DRIFT_SAVE = const(600)  # seconds between saves of the drift, at least
_DRIFT_MOVED = const(200)  # for each feature, where 2048 is one spread
_HEALTH_BITS = const(7)  # the parts of a marker's state; see judder.ring
_SENSOR_BITS = const(7 << 3)
_SETTING_SHIFT = const(6)
_NO_MODEL = "the board has no model; run judder learn or judder push"


class Board:
    """Call `poll` again and again. docs/micropython.md describes the hooks.

    `source` is a sensors.Source, to use instead of the bus. `record_rate` is for a `record` with no rate and no model.
    """

    def __init__(self, wiring, source=None, store=None, terminal=None, record_rate: float = 400) -> None:
        gc.collect()
        self.on_window, self.on_samples, self.on_status, self.on_tick = [], [], [], []
        self.name = self.more_commands = ""  # for `status` and `help`
        self.idle = 0, 0  # the sensor's Hz and g while there is no model, each 0 for the usual
        self._position, self._drift_due = 0, _DRIFT_SAVE
        self.commands = dict(COMMANDS)
        self.wiring, self.source, self._record_rate = wiring, source, record_rate
        self.store, self.terminal = store or Store(), terminal or Terminal()
        self.sampler, self.recorder, self._console = Sampler(wiring, source), Recorder(self), Console(self)
        self.line, self.reporter = Line(self.terminal, self.sampler), Reporter(self, wiring)
        self.sensor = self.setting = self.monitor = None
        self.health, self.origin, self._no_model, self._mismatch = health.UNKNOWN, "none", _NO_MODEL, ""
        self.image_buffer = self.work_buffer = b""
        self.rate, self.rate_text, self.range_text = 0, "0", "0"
        self.seconds = self.millis = self.windows = self.lost = self._marked_state = self._clock_ratio = 0
        self._clock = self._last_poll = self._last_tick = ticks_ms()
        # Before each tick the ring is emptied, so that the tick sees the sensor's present health.
        self._catching_up = self._caught_up = False
        self._receiving = False  # a command is coming in
        self.reporter.boot()
        self.sampler.run()  # which compiles the sensor's driver before a large model can take the room for it
        self.load_model()
        self.reporter.update()

    @micropython.native
    def poll(self) -> int:
        """Does what is due, and gives the microseconds until more will be."""
        sampler = self.sampler
        sampler.run()
        # If the reads leave no time, samples are lost either way. The board then catches up, so that it still answers.
        overloaded = sampler.waiting() > RING - _SPARE_ENTRIES
        while (overloaded or ticks_diff(sampler.due, ticks_us()) > sampler.margin) and self.work():
            pass
        now = ticks_us()
        wait = ticks_diff(sampler.due, now)
        if self.terminal.queued and wait > sampler.margin:
            wait = min(wait, self.terminal.busy_for(now) or 1)
        return 0 if wait < 0 else wait if wait < _LONGEST_WAIT else _LONGEST_WAIT

    @micropython.native
    def work(self) -> bool:
        """One short step of anything but sampling. False if there was none to take."""
        if self.terminal.queued and self.terminal.send(ticks_us()):
            return True
        if self.monitor and self.monitor.scoring:  # not held in a local, where it would outlive a new model's coming
            self.monitor.step()
            self._catching_up = True
            return True
        waiting = self.sampler.waiting()
        room = self.recorder.room if self.recorder.active else self.monitor.room if self.monitor else _RUN
        if waiting and (self._catching_up or waiting >= room or waiting >= _RUN):
            self._read_ring(waiting)
            if self._catching_up and not self.sampler.waiting():  # or fresh samples could put the rest off for ever
                self._catching_up, self._caught_up = False, True
            return True
        now = ticks_ms()
        if self._catching_up or self._caught_up:
            self._tick(now)
        elif not 0 <= ticks_diff(now, self._last_tick) < _TICK:
            self._catching_up = True
        elif self._receiving or not 0 <= ticks_diff(now, self._last_poll) < _CONSOLE_POLL:
            self._last_poll = now
            self._receiving = self._console.step()
            return self._receiving or self.terminal.queued
        else:
            return False
        return True

    def _tick(self, now: int) -> None:
        self._catching_up, self._caught_up, self._last_tick = False, False, now
        self.update_uptime()
        if self._clock_ratio is not self.sampler.clock_ratio:
            self._follow_rate()
        if 0 < self.recorder.timeout < self.seconds - self.recorder.heard_at:
            self.recorder.stop()
        if self.seconds >= self._drift_due:
            self._drift_due = self.seconds + _DRIFT_SAVE
            baseline = self.monitor and not self.recorder.active and self.monitor.detector.baseline
            if baseline and abs(baseline.grown) > _DRIFT_MOVED * baseline.model.features:
                baseline.grown, self.sampler.stall_expected = 0, True
                self.store.save_drift(baseline)
        self.reporter.update()
        for task in self.on_tick:
            task(self)

    def update_uptime(self) -> None:
        """Brings `seconds` and `millis`, the time since the start, up to date."""
        now = ticks_ms()
        self.millis += ticks_diff(now, self._clock)
        self.seconds += self.millis // 1000
        self.millis %= 1000
        self._clock = now

    def _read_ring(self, waiting: int) -> None:
        sampler, at = self.sampler, 3 * (self.sampler.taken & RING - 1)
        if sampler.ring[at] == MARKER:
            self._read_marker(sampler.ring[at + 1], sampler.ring[at + 2])
            return sampler.release(1)
        count = run_length(sampler.ring, sampler.taken, min(waiting, _RUN))
        if self._marked_state >> _SETTING_SHIFT == sampler.setting_number:  # else the setting is no longer wanted
            if self.recorder.active:
                return sampler.release(self.recorder.take(sampler, count))
            if self.monitor and not self._mismatch:
                count = self.monitor.take(sampler, count)
            if self.health == health.OK:
                for callback in self.on_samples:
                    callback(sampler, self._position, count)
            self._position = self._position + count & _POSITIONS
        return sampler.release(count)

    def _read_marker(self, state: int, lost: int) -> None:
        changed, self._marked_state = state ^ self._marked_state, state
        self.health = state & _HEALTH_BITS
        self._position += lost
        self.update_uptime()
        if changed & _SENSOR_BITS:
            self.sensor = self.sampler.sensor
        if changed & _HEALTH_BITS:
            self.reporter.sensor()
        if changed & _SENSOR_BITS:
            if self.monitor:
                self.monitor.reset()
            if self.recorder.active:
                self.recorder.stop()
            else:
                self.follow_model()
        elif lost and state >> _SETTING_SHIFT == self.sampler.setting_number:
            self.lost += lost
            if self.monitor:
                self.monitor.gap()
            self.recorder.gap(lost)
        self.reporter.update()

    def load_model(self) -> None:
        self.use(None, "none")
        try:
            model, origin = self.store.load_model(self.image_buffer)
            self.use(model and Monitor(self, model), origin)
        except ImageError as error:
            self._no_model = "the model cannot be used: %s; run judder push" % error
        except MemoryError:
            self._no_model = "the board has too little memory for the model; train with fewer --modes"

    def use(self, monitor, origin: str) -> None:
        self.monitor, self.origin, self._no_model, self._mismatch = monitor, origin, _NO_MODEL, ""
        if monitor:
            self.store.load_drift(monitor.detector.baseline)
            # Kept for the next model, since gaps so wide may not come again.
            self.image_buffer, self.work_buffer = monitor.model.buffer, monitor.detector.extractor.work
        self.follow_model()
        gc.collect()

    def default_rate(self) -> float:
        return self.monitor.model.rate if self.monitor else self._record_rate

    def follow_model(self) -> None:
        """With no model the sensor runs all the same, so that its health and true rate are known."""
        if not self.sensor or self.recorder.active:
            return
        if self.monitor:
            self.set_sensor(plan.for_model(self.sensor, self.monitor.model))
        else:
            self.set_sensor(plan.for_recording(self.sensor, self.idle[0] or self._record_rate, self.idle[1] or 16))

    def set_sensor(self, setting) -> None:
        self.setting, self.range_text = setting, "%g" % setting.range_g
        self._position += 1
        scoring = self.monitor and not self.recorder.active
        self.sampler.set(setting, min(self.monitor.model.window, _FROZEN_AFTER) if scoring else _FROZEN_AFTER)
        if self.monitor:
            self.monitor.gap()
            self.monitor.detector.scale_for(setting.g_per_count)
        self._follow_rate()
        gc.collect()  # now, while no samples flow, and not later

    def _follow_rate(self) -> None:
        self._clock_ratio = self.sampler.clock_ratio
        self.rate = self.setting.rate * (self._clock_ratio or 1)
        self.rate_text = "%g" % self.rate
        if self.monitor and not self.recorder.active:
            self.monitor.duration = int(self.monitor.model.window * 1e6 / self.rate + 0.5)
            self._mismatch = plan.mismatch(self.sensor, self.setting, self._clock_ratio, self.monitor.model)
            if self._mismatch:
                self.monitor.reset()

    def sensor_name(self) -> str:
        return self.sensor.name if self.sensor and self.health != health.ABSENT else "none"

    def alert(self) -> bool:
        return bool(self.monitor) and self.monitor.detector.alert

    def verdict(self):
        """The newest, as judder.verdict lists it. None unless the board is monitoring, and has scored a window."""
        return self.monitor.verdict if self.state() == "monitoring" and self.monitor.verdict[LEVEL] else None

    def state(self) -> str:
        if self.health != health.OK:
            return "starting" if self.health == health.UNKNOWN else "fault"
        if self.recorder.active:
            return "recording"
        return "no-model" if not self.monitor else "unsuited" if self._mismatch else "monitoring"

    def reason(self) -> str:
        """What is wrong, for people, or ""."""
        if self.health == health.ABSENT and (chip := self.sampler.unknown_chip):
            return health.UNKNOWN_CHIP % chip
        if self.health != health.OK or self.recorder.active:
            return health.REASONS[self.health] or ""
        return self._mismatch if self.monitor else self._no_model
