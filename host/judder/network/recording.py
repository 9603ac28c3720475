"""Recording the raw samples that nodes publish."""

import re
import struct
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from judder.board import recording_job
from judder.board.recording_files import RecordingFiles
from judder.board.recording_job import Recorded, RecordingJob
from judder.errors import JudderError
from judder.network.broker import Broker
from judder.network.reports import Report
from judder.network.subscription import Subscription

NODES_MAX = 100  # each has a file open
RATE_DRIFT = 0.15  # a rate moves this far at most as it is measured; beyond it, the sensor has been set anew
SLOWEST_BLOCK = 30.0  # seconds for which a slow sensor's next block is awaited, beyond the usual timeout


def record_nodes(broker: Broker, job: RecordingJob, nodes: Sequence[str] = ()) -> dict[str, Recorded]:
    """`job.seconds` of each of `nodes`, or of all that publish raw samples.

    A single node goes into `job.folder`. Of several, each gets a folder in it.
    """
    subscription = Subscription(broker, ["status", "availability", "raw"], nodes)  # the retained ones in this order
    with ExitStack() as files, closing(subscription.listen(job.stop)) as reports:
        session = _Session(job, set(nodes), files)
        for report in reports:
            if isinstance(report, Report):
                session.add(report)
            elif session.finished():
                break
    if not session.by_node:
        raise JudderError(f"{broker}: no raw samples came; run `judder configure --raw` on the board, and check --node")
    recorded = {name: recording.recorded(name, job.stop.is_set()) for name, recording in session.by_node.items()}
    if session.skipped:
        note = f"{session.skipped} was not recorded, as it came late or among too many; name it with --node"
        next(iter(recorded.values())).notes.append(note)
    unheard = {name: Recorded(job.folder, [], 0, 1, "", [], f"{name}: no raw samples came") for name in nodes}
    return unheard | recorded


class _Session:
    def __init__(self, job: RecordingJob, wanted: set[str], files: ExitStack) -> None:
        self.by_node: dict[str, _NodeRecording] = {}
        self.skipped = ""  # one such node
        self._job, self._wanted, self._files = job, wanted, files
        self._expected: dict[str, dict[str, Any]] = {}  # from the status of each live node that has raw samples on
        self._alone = False  # only one node was expected, so it has the job's folder to itself
        self._deadline = time.monotonic() + recording_job.SAMPLE_TIMEOUT

    def add(self, report: Report) -> None:
        recording = self.by_node.get(report.node)
        if report.kind == "raw":
            if recording := recording or self._begin(report):
                recording.add(report.fields)
        elif report.kind == "status" and recording:
            recording.count_clipped(report.fields)
        elif report.kind == "status" and report.fields["raw"] and len(self._expected) < 100 * NODES_MAX:
            self._expected[report.node] = {key: report.fields[key] for key in ("boot", "sensor", "clipped")}
        elif report.kind != "online":
            self._expected.pop(report.node, None)

    def finished(self) -> bool:
        shares = [recording.share for recording in self.by_node.values() if not recording.finished()]
        self._job.progress(min(shares, default=0))
        unheard = (self._wanted or self._expected.keys()) - self.by_node.keys()
        missing = not self.by_node or (unheard and not self._alone)
        return not shares and not (missing and time.monotonic() < self._deadline)

    def _begin(self, report: Report) -> "_NodeRecording | None":
        if self._alone or len(self.by_node) >= NODES_MAX or time.monotonic() > self._deadline:
            self.skipped = report.node
            return None
        self._alone = not self.by_node and len(self._wanted or {report.node, *self._expected}) == 1
        folder = self._job.folder if self._alone else self._folder_for(report.node)
        recording = _NodeRecording(folder, self._job.seconds, report.fields["rate"], self._expected.get(report.node))
        self._files.enter_context(recording.files)
        return self.by_node.setdefault(report.node, recording)

    def _folder_for(self, node: str) -> Path:
        """Inside the job's, even for a node called `..`; and its own, even where letter case is ignored."""
        name = re.sub(r"^\.|\.$", "_", node)
        taken = {recording.files.folder.name.lower() for recording in self.by_node.values()}
        while name.lower() in taken:
            name += "_"
        return self._job.folder / name


class _NodeRecording:
    def __init__(self, folder: Path, seconds: float, rate: float, status: dict[str, Any] | None) -> None:
        self.files = RecordingFiles(folder, float(rate), status["sensor"] if status else "unknown")
        self._total = max(1, round(seconds * rate))
        self._status = status
        self._clipped = self._gaps = 0
        self._position = 0  # of the next sample in the recording, counting lost ones
        self._last: tuple[str, float, int] | None = None  # the boot, scale and index that would continue the last block
        self._trouble = ""
        self._deadline = time.monotonic() + recording_job.SAMPLE_TIMEOUT

    @property
    def share(self) -> float:
        return self.files.samples / self._total

    def finished(self) -> bool:
        return self.share >= 1 or bool(self._trouble) or time.monotonic() > self._deadline

    def add(self, block: dict[str, Any]) -> None:
        if self.share >= 1 or self._trouble:
            return
        if abs(block["rate"] / self.files.rate - 1) > RATE_DRIFT:
            self._trouble = f"its rate changed to {block['rate']:.4g} Hz"
            return
        scale, index = block["scale"], block["index"]
        samples = [(x * scale, y * scale, z * scale) for x, y, z in struct.iter_unpack("<3h", block["data"])]
        if self._last and self._last != (block["boot"], scale, index):
            self._gaps += 1
            self._position += max(1, index - self._last[2]) if block["boot"] == self._last[0] else len(samples)
        self._last = block["boot"], scale, (index + len(samples)) % 2**32
        self.files.rate = float(block["rate"])
        self.files.add(self._position, samples[: self._total - self.files.samples])
        self._position += len(samples)
        block_seconds = min(len(samples) / block["rate"], SLOWEST_BLOCK)
        self._deadline = time.monotonic() + recording_job.SAMPLE_TIMEOUT + block_seconds

    def count_clipped(self, status: dict[str, Any]) -> None:
        if self._status and self._status["boot"] == status["boot"] and self.share < 1:
            self._clipped += max(0, status["clipped"] - self._status["clipped"])
        self._status = status

    def recorded(self, name: str, stopped: bool) -> Recorded:
        notes = []
        if self._gaps:
            notes.append(f"gaps in the samples: {self._gaps:,}; a new file starts after each")
        if self._clipped:
            notes.append(f"{self._clipped:,} samples were clipped; give `judder configure` a wider --range")
        trouble = self._trouble or ("" if self.share >= 1 or stopped else "it has fallen silent")
        return self.files.recorded([f"{self.files.folder}: {note}" for note in notes], trouble and f"{name}: {trouble}")
