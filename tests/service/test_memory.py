"""The service's memory stays flat, as a fast clock shows."""

import gc
import tracemalloc

from judder.board.events import AlertMessage, Evidence, Health, Levels, Notice, Offline, Relayed
from judder.service import delivery
from judder.service.store import Store
from judder.service.trends import DAY
from judder.service.watch import Settings, Watch

START, STEP = 1_700_000_000, 3 * 3600  # seconds
BANDS = {axis: Levels(-50, [-60.0] * 24) for axis in "xyz"}


def events(node, step, now):
    """In the eight steps of each day, a node is reset, has an alert and a sensor fault, stops, and goes offline."""
    phase, boot = step % 8, f"{step // 8:08x}"
    level = {1: "warning", 2: "danger"}.get(phase, "ok")
    machine = "stopped" if phase == 5 else "running"
    verdict = Relayed(node, step, 0.5, False, level != "ok", "y 21-25 Hz up 9 dB", machine, level, 9.0, 4.2)
    yield Health(node, "monitoring", "MSA301", "frozen" if phase == 4 else "ok", 200, 0, 0, boot, False)
    if phase in (1, 2, 3):
        yield Notice(node, "", AlertMessage(verdict, now, boot, phase))
        yield Evidence(node, step, 0, level, verdict.cause, list(range(25)), BANDS, BANDS)
    yield verdict
    yield Notice(node, f"its queue overflowed; alert messages dropped: {step:,}")
    if phase == 7:
        yield Offline(node, "silent for 30 s")


def live(watch, nodes, first_day, last_day):
    for step in range(first_day * DAY // STEP, last_day * DAY // STEP):
        now = START + step * STEP
        for node in range(nodes):
            for event in events(f"node{node}", step, now):
                watch.recorder.take(event, now)
        watch.review(now)


def bytes_in_use():
    """By judder's own lines, since the threads of earlier tests may still be at work."""
    gc.collect()
    own = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, "*/judder/service/*")])
    return sum(trace.size for trace in own.traces)


def test_memory_stays_flat_even_if_no_message_is_ever_delivered(tmp_path, webhook, monkeypatch):
    monkeypatch.setattr(delivery, "WAITING_MAX", 20)
    settings = Settings([], None, [], delivery.addresses([webhook.url]), 0, True, "", False, False)
    with Store(tmp_path / "history.db") as store:
        watch = Watch(store, settings, lambda _: None)
        tracemalloc.start()
        try:
            live(watch, 5, 0, 20)  # by when all that is bounded has filled up
            early = bytes_in_use()
            live(watch, 5, 20, 40)
            late = bytes_in_use()
        finally:
            tracemalloc.stop()
    assert len(watch.outbox.waiting) == 20
    assert early > 0
    assert late - early < 25_000  # sqlite3's list of old cursors swings by 17 kB
