"""Keeps the reads of a sensor with no FIFO midway between its ticks. sensors/phase_lock.h in the C core explains how.

A poll takes about a third of a tick here, so each one tells little. The lock is a generator, since a class would keep
more heap.
"""

from time import ticks_add, ticks_diff, ticks_us

_STALE_TICKS = const(1 << 20)  # with none seen, after which the phase counts as unknown
_AVERAGED_MAX = const(16)  # polls


@micropython.native
def phase_lock(sampler, rate: float):
    """Is sent the time of each read, and moves `sampler.due` on.

    Periods are in 256ths of a microsecond, `step` is the ticks to a sample in 65536ths, and the `interval` between
    polls is in eighths of a sample.
    """
    sensor = sampler.sensor
    nominal, step = 256_000_000 // sensor.tick_rate, int(sensor.tick_rate * 65536 / rate)
    longest = 8 * (max(sensor.tick_rate // 5, 100) * 65536 // step + 1)
    period = mean = settled = int(nominal / (sampler.clock_ratio or 1))
    interval, left, count, ticks, phase, fraction, seen = 8, 0, 0, 0, 0, 0, False
    while True:
        now = yield
        if not left:
            micros, before, missed = period >> 8, 0, False
            if ticks > _STALE_TICKS:
                seen, ticks = False, 0
            while before < micros:  # the next tick is at most this long after the read
                after = min(ticks_diff(ticks_us(), now), micros)
                if sensor.differs():
                    doubt = (after - before) // 2
                    error = (ticks_diff(now, sampler.due) + before + doubt) % micros - micros // 2
                    missed = abs(error) > micros // 6 + doubt
                    # Half of the error corrects the phase, and a quarter the period.
                    sampler.due = ticks_add(sampler.due, error // 2 if seen else error)
                    if seen and abs(period + error * 64 // (ticks + 1) - nominal) < nominal // 8:
                        period += error * 64 // (ticks + 1)
                    if seen and not missed and ticks >= 100_000 // micros:
                        count = min(count + 1, _AVERAGED_MAX)
                        mean += (period - mean) // count
                    seen, ticks = True, 0
                    break
                before = after
            if abs(mean - settled) >= mean >> 11:
                settled, sampler.clock_ratio = mean, nominal / mean
            # The interval grows by only an eighth. Any faster, and the error in the period could add up to a whole tick
            # between polls, which passes for a lock. For the same reason it never stays the same.
            interval = interval * 9 // 8 + 1 if interval < longest else longest // 2
            if missed:
                interval = 8 + interval // 4
            left = interval // 8
        phase = (phase & 0xFFFF) + step
        fraction = (fraction & 0xFF) + (phase >> 16) * period
        ticks += phase >> 16
        left -= 1
        sampler.due = ticks_add(sampler.due, fraction >> 8)
