"""Finds the sensor, applies the board's setting, keeps its samples coming and notices when they don't.

Mirrors sensors/sampler.c. Times are in microseconds, from ticks_us. Samples are queued as judder.ring describes.

What runs for each sample is native: a bytecode function of any size searches the heap for its frame at each call.
"""

from array import array
from time import sleep_us, ticks_add, ticks_diff, ticks_us

from judder import sensors
from judder.health import ABSENT, BUS_STUCK, FROZEN, OFF_RATE, OK, OVERFLOW, UNKNOWN, UNREADABLE
from judder.phase_lock import phase_lock

# judder.ring's, repeated because only a module's own constants are compiled into its code.
_RING = const(512)
_MARKER = const(-32768)
_COUNTER = const(2 * _RING - 1)  # the mask of `written` and `taken`

# No step of other work begins this close to a timed read. The longest takes 950, and a read that is 300 late may get
# the sensor's next sample.
_MARGIN = const(700)
_RETRY = const(500_000)
_WAKING = const(20_000)
_SETTLING = const(50_000)
_LONGEST_POLL = const(20_000)
_LONGEST_STEP = const(3_000_000)
_SILENCE = const(10_000)  # beyond three samples' time, before the sensor counts as frozen
_SOURCE_SILENCE = const(500_000)  # a source may hand its samples over in bursts
_OVERFLOW_HOLD = const(500_000)  # so that repeated overflows read as one fault
_RATE_SPAN = const(1_000_000)
_RATE_SAMPLES = const(150)


class Sampler:
    def __init__(self, wiring, source) -> None:
        self.ring = array("h", range(3 * _RING))
        self.written = self.taken = self.clipped = 0
        self.clock_ratio = 0  # the true rate over the nominal one; 0 until measured
        self.stall_expected = False  # set it after holding the chip up on purpose: a gap, but no fault
        self.stalls_allowed = False  # the same, for as long as it is set
        self.sensor, self.due = None, ticks_us()
        self.margin = 0  # before `due`, in which no other work should begin
        self.unknown_chip = None  # as sensors.find gives it
        self.setting_number = 0
        self._wiring, self._source = wiring, source
        self._batch = array("h", bytearray(6 * sensors.BATCH))
        self._step, self._wanted = self._search, None
        self._health = UNKNOWN
        self._sensor_number = self._applied_number = self._marked_state = self._lost = self._repeats = self._timing = 0
        self._streaming = False  # samples have flowed at this setting, so any that don't are lost
        self._running = self._read_failed = False
        self._x = self._y = self._z = 0
        self._counted_until = self._last_arrival = self._last_overflow = 0

    def set(self, setting, frozen_after: int) -> None:
        """Markers carry the new `setting_number` once it is applied. `frozen_after` is equal samples in a row."""
        self._wanted, self._frozen_after = setting, frozen_after
        self.setting_number = self.setting_number % 63 + 1
        if self._running:
            self._next(self._configure, 0)

    @micropython.native
    def waiting(self) -> int:
        return self.written - self.taken & _COUNTER

    def release(self, entries: int) -> None:
        self.taken = self.taken + entries & _COUNTER

    @micropython.native
    def run(self) -> bool:
        """Does what is due, and says whether anything was."""
        now = ticks_us()
        if (early := ticks_diff(self.due, now)) > 0:
            if early <= _LONGEST_STEP:
                return False
            self.due = self._counted_until = ticks_add(now, -(1 << 28))  # so late that the ticks have wrapped
        try:
            self._step(now)
        except OSError:  # the search finds out why: the sensor may be gone, or holding the bus
            self._read_failed = True
            self._fail(self._health)
        self.stall_expected = False
        self._mark_changes()
        return True

    @micropython.native
    def give_way(self) -> None:
        """For between the parts of a long step. If a timed read is near, it waits for that and makes it."""
        for _ in range(2):  # a read that also polls the sensor may leave too little time before the next
            wait = ticks_diff(self.due, ticks_us())
            if not self.margin or wait > self.margin:
                return
            sleep_us(max(wait, 0))
            self.run()

    def _next(self, step, wait: int, running: bool = False) -> None:
        self._step, self._running, self.margin = step, running, 0
        self.due = ticks_add(ticks_us(), wait)

    def _fail(self, health: int) -> None:
        """The first try is at once; a fault that lasts is retried after a pause."""
        self._next(self._search, 0 if self._health == OK else _RETRY)
        self._health = health

    @micropython.native
    def _mark_changes(self) -> bool:
        """Queues a marker for any change or loss. False while the ring is too full for that."""
        state = self._health | self._sensor_number << 3 | self._applied_number << 6
        while state != self._marked_state or self._lost:
            lost = min(self._lost, 32767)
            if not self._enqueue(_MARKER, state, lost):
                return False
            self._lost -= lost
            self._marked_state = state
        return True

    @micropython.native
    def _enqueue(self, x: int, y: int, z: int) -> bool:
        written = self.written
        if written ^ self.taken == _RING:
            return False
        at = 3 * (written & _RING - 1)
        ring = self.ring
        ring[at] = x
        ring[at + 1] = y
        ring[at + 2] = z
        self.written = written + 1 & _COUNTER
        return True

    def _count_lost_until(self, now: int) -> None:
        if self._streaming and (missed := ticks_diff(now, self._counted_until) // self._period) > 0:
            self._lost += missed
            micros = missed * self._period + (missed * self._period_fraction >> 16)
            self._counted_until = ticks_add(self._counted_until, micros)

    def _overflowed(self, now: int) -> None:
        if not (self.stall_expected or self.stalls_allowed):
            self._health, self._last_overflow = OVERFLOW, now

    def _search(self, now: int) -> None:
        self._count_lost_until(now)
        sensor, held, unreadable = self._source, False, False
        self.unknown_chip = None
        if not sensor:
            held, i2c = self._wiring.open_bus()
            if i2c:
                sensor, unreadable, self.unknown_chip = sensors.find(i2c)
        if held:
            self._health = BUS_STUCK
        elif unreadable or (sensor and self._read_failed):
            self._health = UNREADABLE
        elif not sensor:
            self._health = ABSENT
        self._read_failed = False
        if not sensor:
            return self._next(self._search, _RETRY)
        if type(sensor) is not type(self.sensor):
            self._sensor_number = self._sensor_number % 7 + 1
            self.clock_ratio = 0
            self._wanted = None
        self.sensor = sensor
        if not self._source:
            sensor.wake()
        return self._next(self._configure, _WAKING)

    def _configure(self, now: int) -> None:
        if not self._wanted:
            return self._next(self._configure, _WAKING)
        if self._applied_number != self.setting_number:
            self._streaming, self._lost = False, 0
        self._applied_number, setting = self.setting_number, self._wanted
        self._rate = float(setting.rate)
        period = 1e6 / setting.rate
        self._period = int(period)
        self._period_fraction = int((period - self._period) * 65536)
        self._recent_samples = self._recent_micros = self._all_samples = self._all_micros = 0
        if self._source:
            self._full_scale, self._noisy = 32767, True
            return self._next(self._begin, 0, True)
        self._full_scale = self.sensor.full_scales[setting.range_index]
        self.sensor.configure(setting.rate, setting.range_index)
        # Whether noise of 200 ug per root Hz is enough to keep the counts changing.
        self._noisy = 2e-8 * setting.rate >= (setting.g_per_count / (3 if self._frozen_after >= 100 else 1)) ** 2
        return self._next(self._begin, _SETTLING + (0 if self.sensor.timed else 8 * self._period), True)

    def _begin(self, now: int) -> None:
        if not self._source:
            self.sensor.flush()
        self._next(self._read_on_time if self.sensor.timed else self._read_fifo, 0, True)
        self.margin = _MARGIN if self.sensor.timed else 0
        self._count_lost_until(self.due)
        if self._streaming and not self._lost:
            self._lost = 1  # however brief, it was a gap
        self._counted_until = self._last_arrival = self.due
        self._lock = None
        self._repeats = 0
        self._timing = not self._source  # a source cannot be flushed, so its first read brings older samples

    @micropython.native
    def _read_on_time(self, now: int) -> None:
        if missed := ticks_diff(now, self.due) // self._period:
            self._lost += missed
            self.due, self._lock = ticks_add(self.due, missed * self._period), None
            self._overflowed(now)
        self._counted_until = now
        self._lost += self._streaming  # taken back below, unless the bus fails
        self.sensor.read(self._batch)
        if not self._lock:
            self._lock = phase_lock(self, self._rate)
            next(self._lock)
        self._lock.send(now)
        self._lost -= self._streaming
        self._accept_sample(0, now)

    @micropython.native
    def _read_fifo(self, now: int) -> None:
        # A quarter of the smallest FIFO, which leaves the rest as slack.
        self.due = ticks_add(now, min(self._period * (64 if self._source else 8), _LONGEST_POLL))
        total, count = 0, sensors.BATCH
        while count == sensors.BATCH and total < _RING // 2:
            now = ticks_us()
            count = self.sensor.read(self._batch)
            # A FIFO may have overflowed after its status was read. A sample takes 135 us on the wire.
            late = ticks_diff(ticks_us(), now) - 135 * count
            if count < 0 or (count and not self._source and late > self.sensor.fifo_room * self._period // 8 * 7):
                self._counted_until = ticks_add(self._counted_until, total * self._period)
                self._overflowed(ticks_us())
                return self._begin(now)
            for i in range(count):
                if not self._accept_sample(3 * i, now):
                    return None
            total += count
        elapsed, self._counted_until = ticks_diff(now, self._counted_until), now
        if total:
            self._last_arrival = now
        if ticks_diff(now, self._last_arrival) > (_SOURCE_SILENCE if self._source else _SILENCE) + 3 * self._period:
            self._counted_until = self._last_arrival
            return self._fail(FROZEN)
        timing, self._timing = self._timing, True
        return self._measure(total, elapsed) if timing else None

    @micropython.native
    def _accept_sample(self, at: int, now: int) -> bool:
        """Checks a fresh sample and passes it on. False if the sensor has frozen."""
        batch = self._batch
        x, y, z = batch[at], batch[at + 1], batch[at + 2]
        if x == self._x and y == self._y and z == self._z and (self._noisy or not x | y | z):
            self._repeats += 1
            if self._repeats + 1 >= self._frozen_after and not self.sensor.replayed:
                self._lost += self._streaming
                self._fail(FROZEN)
                return False
        else:
            self._x, self._y, self._z = x, y, z
            self._repeats = 0
        if self._health != OK and not self._recover(now):
            self._lost += self._streaming
            return True
        self._streaming = True
        if self._mark_changes() and self._enqueue(x if x != _MARKER else -32767, y, z):
            limit = self._full_scale
            if not (-limit < x < limit and -limit < y < limit and -limit < z < limit):
                self.clipped += 1
        else:
            self._lost += 1
            self._overflowed(now)
        return True

    def _recover(self, now: int) -> bool:
        """A frozen sensor has to move, and one off its rate to be measured again, before it counts as healthy."""
        if self._health == OFF_RATE or (self._health == FROZEN and self._repeats):
            return False
        if self._health != OVERFLOW or ticks_diff(now, self._last_overflow) > _OVERFLOW_HOLD:
            self._health = OK
        return True

    def _measure(self, samples: int, micros: int) -> None:
        """Times the sensor's clock against the board's."""
        self._recent_samples += samples
        self._recent_micros += micros
        if self._recent_micros < _RATE_SPAN or self._recent_samples < _RATE_SAMPLES:
            return
        if not 0.9 <= self._recent_samples * 1e6 / (self._recent_micros * self._rate) <= 1.1:
            self._fail(OFF_RATE)
            return
        if self._health == OFF_RATE:
            self._health = OK
        if self._all_micros > 1 << 29:
            self._all_samples, self._all_micros = self._all_samples // 2, self._all_micros // 2
        self._all_samples += self._recent_samples
        self._all_micros += self._recent_micros
        self._recent_samples = self._recent_micros = 0
        self.clock_ratio = self._all_samples * 1e6 / (self._all_micros * self._rate)
