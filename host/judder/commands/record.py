"""`judder.record`."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from judder.board import recording
from judder.board.link import Link
from judder.board.protocol import BAUD
from judder.board.recording_job import Recorded, RecordingJob
from judder.commands import Tell, ignore, require
from judder.errors import JudderError
from judder.files import unused_path
from judder.network.broker import Broker
from judder.network.recording import record_nodes


def record(
    port: str | None = None,
    *,
    seconds: float = 60,
    output: str | Path | None = None,
    baud: int = BAUD,
    mqtt: str | Broker | None = None,
    nodes: Sequence[str] | None = None,
    tell: Tell = ignore,
    **options: Any,
) -> Path:
    """Record raw samples as CSV, and return the folder. If that is cut short, what arrived is kept and an error raised.

    Args:
        port: A serial port or pyserial URL. By default, the one board that is plugged in.
        seconds: How long, above 0 and up to a million; 60 by default.
        output: The folder to add files to. By default a new one, named after the time.
        baud: The baud rate of a sketch other than judder's, from 1; 115200 by default.
        mqtt: A broker or its URL, to record the nodes that publish raw samples there, in place of a port.
        nodes: With `mqtt`, the names of the nodes to record. By default all; of several, each gets its own folder.
        tell: Called with each remark on gaps and clipping, and with what was recorded.
        options: `rate`, `range`, `units`, `counts_per_g`, `columns`, `progress` and `stop`, as in `RecordingJob`.
    """
    require("--mqtt", mqtt, node=nodes)
    if baud < 1:
        raise JudderError(f"--baud {baud} is out of range; give 1 or more")
    job = RecordingJob(Path(output or unused_path(Path(time.strftime("recording-%Y%m%d-%H%M%S")))), seconds, **options)
    if mqtt is None:
        with Link(port, baud) as link:
            report([recording.record(link, job)], tell)
    elif job.rate or job.range or job.units or job.counts_per_g or job.columns:
        raise JudderError("--mqtt takes what the nodes publish; set their --rate and --range with `judder configure`")
    else:
        recordings = record_nodes(Broker.from_url(mqtt), job, nodes or ())
        report(list(recordings.values()), tell, "check its power and Wi-Fi, and `judder configure --raw`")
    return job.folder


def report(recordings: list[Recorded], tell: Tell, remedy: str = "check the cable and wiring") -> None:
    """Say what was kept. A recording that was cut short is an error, so those come last."""
    failures = []
    for recorded in recordings:
        if recorded.cut_short:
            kept = f"kept {recorded}" if recorded.samples else "nothing was recorded"
            failures.append(f"{recorded.cut_short}; {kept}; {remedy}")
        else:
            for sentence in [*recorded.notes, f"Recorded {recorded}"]:
                tell(sentence)
    for failure in failures[:-1]:
        tell(failure)
    if failures:
        raise JudderError(failures[-1])
