"""Recording raw samples, from judder's firmware or from any sketch that prints numbers."""

import base64
import struct
import time
from contextlib import suppress
from dataclasses import replace

from judder.board import recording_job
from judder.board.events import Health
from judder.board.link import ATTEMPTS, Link, LinkLostError, RefusalError
from judder.board.protocol import Line
from judder.board.recording_files import RecordingFiles
from judder.board.recording_job import Recorded, RecordingJob
from judder.board.sketches import SketchLines, record_sketch
from judder.errors import JudderError
from judder.naming import counted
from judder.pipeline import constants
from judder.pipeline.zoom import choose_decimation
from judder_export.image import WINDOW_MAX

START_TIMEOUT = 5.0  # seconds; the board first listens for a second, to choose its range
STOP_TIMEOUT = 2.0
ABANDONED_AFTER = 30  # seconds with no line from here, after which the board goes back to watching
NOT_RECORDING = ("monitoring", "no-model", "unsuited")
STREAM_RATE_MAX = 1000  # Hz; MicroPython and firmware 0.1.0 refuse more, as they cannot take snapshots
SHORTEST_PAUSE = 1024  # samples between two snapshots; a shorter gap is a line that was lost
WIDER = {2.0: 4.0, 4.0: 8.0, 8.0: 16.0}  # the next range, in g
FULL_SCALE = 0.999  # of the range: every sensor's last count lies above this
CLIPPING_LASTS, CLIPPING_PAUSE = 1.0, 0.5  # seconds; clipping that is briefer is a knock, and not worth a wider range


def record(link: Link, job: RecordingJob) -> Recorded:
    """Record into `job.folder`. If the link fails on the way, what arrived is kept and `cut_short` says why."""
    lines = SketchLines()
    health = link.handshake(lines.offer)
    if health and (job.units or job.counts_per_g or job.columns):
        raise JudderError(
            f"{link.port}: runs judder, which gives x, y and z in g; leave out --units, --counts-per-g and --columns"
        )
    if not health and job.range:
        raise JudderError(f"{link.port}: runs another sketch, which sets its own range; leave out --range")
    return record_firmware(link, job, health) if health else record_sketch(link, job, lines)


def record_firmware(link: Link, job: RecordingJob, health: Health) -> Recorded:
    if health.health not in ("ok", "overflow"):  # a lower rate may cure an overflow
        raise JudderError(f"{link.port}: {health.trouble or 'the sensor has not started; check its wiring'}")
    start = _start(link, job)
    try:
        with RecordingFiles(job.folder, float(start.fields["rate"]), start.fields["sensor"]) as files:
            stream = _Stream(files, start, job)
            cut_short = ""
            try:
                stream.follow(link)
            except LinkLostError as error:
                cut_short = str(error)
    finally:
        with suppress(LinkLostError):
            link.send("stop")  # whatever went wrong here, the board goes back to watching
    return files.recorded(stream.notes(), cut_short)


def _start(link: Link, job: RecordingJob) -> Line:
    """The `recording` line."""
    asked = {"seconds": job.seconds, "rate": job.rate, "range": job.range, "timeout": ABANDONED_AFTER}
    for _ in range(ATTEMPTS):
        try:
            link.request("record", **{key: value and f"{value:.7g}" for key, value in asked.items()})
        except RefusalError as refusal:
            if refusal.code == "argument" and asked.pop("timeout", None):  # which firmware 0.1.0 does not know
                continue
            if refusal.code == "busy":
                raise
            if (job.rate or 0) > STREAM_RATE_MAX and "rate 1 to 1000," in refusal.reason:
                raise JudderError(
                    f"{link.port}: this firmware records at up to {STREAM_RATE_MAX} Hz; for more, put the newest C "
                    "firmware on the board with `judder flash`"
                ) from None
            suspect = "--seconds, --rate and --range" if refusal.code == "argument" else "the sensor's wiring"
            raise JudderError(f"{refusal}; check {suspect}") from None
        if line := link.wait_for(lambda line: line.word == "recording", START_TIMEOUT):
            return line
    raise LinkLostError(f"{link.port}: the board does not start to record; check the sensor's wiring")


class _Stream:
    """Takes the lines of one recording. With no range given, it widens the board's while the machine outgrows it."""

    def __init__(self, files: RecordingFiles, start: Line, job: RecordingJob) -> None:
        self.files = files
        self.job = job
        self.scale = float(start.fields["scale"])
        self.range = self.first_range = float(start.fields["range"])
        self.nominal_rate = files.rate
        self.snapshot = int(start.fields.get("snapshot", 0))  # samples in each; 0 for a stream
        self.paused = 0  # samples that fell between two snapshots
        self.total = job.seconds * files.rate
        self.next_index = 0  # the index after the last sample
        self.restarts = self.restarted_at = 0  # the board counts from 0 again at each widening
        self.clipped = 0  # at the range in force
        self.clipping = range(0)  # the latest run of it, in samples received
        self.faults: dict[str, None] = {}  # in order, once each

    def follow(self, link: Link) -> None:
        deadline, stopping = time.monotonic() + recording_job.SAMPLE_TIMEOUT, False
        while time.monotonic() < deadline:
            if self.job.stop.is_set() and not stopping:
                link.send("stop")
                deadline, stopping = time.monotonic() + STOP_TIMEOUT, True
            if not (line := link.read()):
                continue
            if line.word == "boot":
                raise LinkLostError(f"{link.port}: the board was reset")
            if line.word == "status":  # every 5 s by the board's clock, even during a sensor fault
                link.keep_alive()
            with suppress(KeyError, ValueError, struct.error):  # one damaged line in 65,536 passes its checksum
                if self._receive(line):
                    if not stopping and self.next_index < self.total - self.nominal_rate:
                        raise LinkLostError(f"{link.port}: the board ended the recording early")
                    return
            if line.word == "samples" and not stopping:
                if self._needs_wider_range():
                    self._widen(link)
                deadline = time.monotonic() + recording_job.SAMPLE_TIMEOUT
        if not stopping:
            cause = f"the sensor has failed ({[*self.faults][-1]})" if self.faults else "the board has fallen silent"
            raise LinkLostError(f"{link.port}: {cause}")

    def _receive(self, line: Line) -> bool:
        """Returns True at the recording's end."""
        fields = line.fields
        if line.word == "samples":
            counts = struct.iter_unpack("<3h", base64.b64decode(fields["data"], validate=True))
            samples = [(x * self.scale, y * self.scale, z * self.scale) for x, y, z in counts]
            if (index := self.restarted_at + int(fields["index"])) >= self.next_index:
                self.files.add(index + self.restarts, samples)  # each restart is a gap
                self._skip_to(index)
                self.next_index += len(samples)
                self._count_clipped(samples)
                self.job.progress(min(self.next_index / self.total, 1))
        elif line.word == "sensor" and fields["health"] != "ok":
            self.faults[fields["health"]] = None
        elif line.word == "status" and fields["state"] == "recording" and fields["health"] == "ok":
            self._measured(fields["rate"])
        elif line.word == "recorded":
            self._measured(fields["rate"])
            self._skip_to(self.restarted_at + int(fields["samples"]), at_end=True)
            return True
        return line.word == "status" and fields["state"] in NOT_RECORDING  # `recorded` was lost

    def _skip_to(self, index: int, at_end: bool = False) -> None:
        if self.snapshot and (at_end or index - self.next_index >= SHORTEST_PAUSE):
            self.paused += index - self.next_index
        self.next_index = index

    def _count_clipped(self, samples: list[tuple[float, float, float]]) -> None:
        if clipped := sum(max(map(abs, sample)) >= FULL_SCALE * self.range for sample in samples):
            self.clipped += clipped
            first = self.files.samples - len(samples)
            goes_on = self.clipping and first - self.clipping.stop < CLIPPING_PAUSE * self.nominal_rate
            self.clipping = range(self.clipping.start if goes_on else first, self.files.samples)

    def _needs_wider_range(self) -> bool:
        lasting = len(self.clipping) >= CLIPPING_LASTS * self.nominal_rate
        adjustable = self.job.range is None and self.range in WIDER and self.restarts < len(WIDER)
        return lasting and adjustable and self.total - self.next_index >= self.nominal_rate

    def _widen(self, link: Link) -> None:
        left = (self.total - self.next_index) / self.nominal_rate
        start = _start(link, replace(self.job, seconds=left, range=WIDER[self.range]))
        self.restarts, self.restarted_at, self.clipping = self.restarts + 1, self.next_index, range(0)
        if float(start.fields["range"]) > self.range:  # a sketch's own sensor stays as it is
            self.range, self.clipped = float(start.fields["range"]), 0
            self.files.count = self.scale = float(start.fields["scale"])

    def _measured(self, rate: str) -> None:
        if float(rate) > 0:
            self.files.rate = float(rate)

    def _about_snapshots(self) -> str:
        count = round(self.files.samples / self.snapshot)
        note = (
            f"{self.nominal_rate:g} Hz is more than the serial line carries, so this is {counted(count, 'snapshot')} "
            f"of {self.snapshot / self.nominal_rate:.2g} s"
        )
        if count < constants.ZOOM_VIEWS_MIN and choose_decimation(WINDOW_MAX, self.nominal_rate) > 1:
            return f"{note}; to learn the low end and a bearing's impacts, record for two minutes or more"
        return note

    def notes(self) -> list[str]:
        notes = []
        if self.job.rate and self.job.rate != self.nominal_rate:
            notes.append(f"the sensor has no {self.job.rate:g} Hz rate, so it ran at {self.nominal_rate:g} Hz")
        if self.snapshot:
            notes.append(self._about_snapshots())
        if self.faults:
            notes.append(f"the sensor failed on the way ({', '.join(self.faults)}); check its wiring")
        if lost := self.next_index - self.paused - self.files.samples:
            notes.append(f"{lost:,} samples were lost; a new file starts after each gap")
        if self.range > self.first_range:
            notes.append(f"the machine outgrew {self.first_range:g} g, so the range was widened to {self.range:g} g")
        if self.clipped:
            remedy = "give a wider --range" if self.range in WIDER else "fix the sensor where the machine shakes less"
            notes.append(f"{self.clipped:,} samples were clipped at {self.range:g} g; {remedy}")
        return [f"{self.job.folder}: {note}" for note in notes]
