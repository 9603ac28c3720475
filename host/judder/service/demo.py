"""`judder serve --demo`: a small synthetic plant on virtual boards, with a made-up month behind it."""

import math
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from judder import virtual
from judder.board.events import Health
from judder.board.link import Link
from judder.pipeline import constants
from judder.pipeline.verdicts import Verdict
from judder.service.journal import Journal
from judder.service.recorder import Recorder
from judder.service.records import Kind
from judder.service.rules import Rules
from judder.service.store import Store
from judder.service.trends import DAY
from judder.training.trainer import train
from judder.virtual.synthetic import fan

RATE = 200  # Hz
LOOP = np.arange(900 * RATE) / RATE  # the seconds of each machine's replay


class DemoMachine(NamedTuple):
    label: str
    speeds: tuple[float, ...]  # that its model knows; with none, the board has no model
    live: dict[str, ArrayLike]  # arguments of `fan`
    fault: tuple[float, float, float] = (0, 0, 0)  # a past one: how many days ago it ended, its days, and its dB
    note: str = ""  # on that fault


PLANT = [
    DemoMachine("Extractor fan", (1.0,), {"unbalance": 0.75 * (LOOP > 5)}, (12, 3, 18), "Cleaned the blades."),
    DemoMachine("Conveyor drive", (1.0,), {"unbalance": -0.25 * (LOOP > 5)}),
    DemoMachine("Cooling pump", (0.9,), {"speed": 0.9}, (0.45, 0.06, 12)),
    DemoMachine("Compressor", (0, 1.0), {"speed": 1.0 * (LOOP % 300 > 90)}, (5, 0.3, 10), "Tightened a foot."),
    DemoMachine("Boiler fan", (0.6, 0.8), {"speed": 0.8}),
    DemoMachine("New lathe", (), {}),
]


@contextmanager
def demo_plant(tell: Callable[[str], None]) -> Iterator[tuple[tuple[str, ...], Path]]:
    """Gives the boards' ports and the history's file."""
    tell("Training on six synthetic machines, and starting a virtual board on each.")
    with ExitStack() as stack:
        path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="judder-")), "history.db")
        command, ports = virtual.firmware(say=tell), []
        with Store(path) as store:
            for seed, machine in enumerate(PLANT):
                healthy = [fan(200 * RATE, speed=speed, seed=100 + seed) for speed in machine.speeds]
                model = train(healthy, rate=RATE) if healthy else None
                replay = fan(len(LOOP), seed=seed, **machine.live)
                board = stack.enter_context(virtual.serve(model, [replay], sensor="msa301", rate=RATE, command=command))
                with Link(board.port) as link:
                    health = link.health()
                _make_up_past(store, machine, health, list(model.score(healthy[-1], rate=RATE)) if model else [])
                ports.append(board.port)
        yield tuple(ports), path


def _make_up_past(store: Store, machine: DemoMachine, health: Health, usual: list[Verdict]) -> None:
    """`usual` are its healthy verdicts. With none, the machine is new and has no past."""
    now = time.time()
    # Closer together towards the present, where the page shows more detail.
    times = np.r_[np.arange(-30 * DAY, -DAY, 1800), np.arange(-DAY, -3600, 240), np.arange(-3600, 0, 10)]
    rules = Rules(store, lambda *_: None, 0, False, "")
    journal = Journal(store, rules, lambda _: None)
    recorder = Recorder(journal, [health.source], now)
    recorder.take(health, now + times[0] if usual else now)
    record = journal.machines[max(journal.machines)]
    record.label = machine.label
    ended, days, decibels = machine.fault
    for number, ago in enumerate(times.tolist() if usual else ()):
        share = 1 + (ago / DAY + ended) / days if days else 0  # of the fault's course
        verdict = _made_up(usual[number % len(usual)], ago, decibels * share if 0 < share < 1 else 0)
        if 0 in machine.speeds and (ago / 3600) % 6 > 4:
            verdict = verdict._replace(machine="stopped", velocity=0.1)
        recorder.take(verdict._replace(source=health.source), now + ago)
        if machine.note and (alert := record.open.get(Kind.ALERT)) and share > 0.9 and not alert.acknowledged:
            journal.add(record, Kind.ACTION, now + ago, f"Acknowledged: {machine.note}", who="Sam", about=alert.id)
            alert.acknowledged = True
    store.flush(now, with_trends=True)
    store.installation.alive = None  # so that the start of the service is no outage
    store.save(store.installation)
    store.flush(now)


def _made_up(verdict: Verdict, ago: float, rise: float) -> Verdict:
    """A healthy verdict, with a daily swing and a fault of `rise` dB."""
    gain = 10 ** (rise / 20) * (1 + 0.08 * math.sin(2 * math.pi * ago / DAY))
    level = "danger" if rise >= constants.DANGER_RISE else "warning" if rise >= constants.WARNING_RISE else "ok"
    return verdict._replace(
        score=verdict.score * (1 + rise / 4),
        alert=level != "ok",
        cause=f"x 17-21 Hz up {rise:.0f} dB" if level != "ok" else "",
        machine="running",
        level=level,
        rise=max(verdict.rise, rise),
        velocity=verdict.velocity * gain,
    )
