"""Telling the user how training is going, and what it learned."""

import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from judder.assessment import Assessment
from judder.cli.messages import printable, say
from judder.errors import JudderError
from judder.model import Model
from judder.naming import duration, percent
from judder.pipeline.machine import RUNNING, STOPPED
from judder_export.arrays import ModelArrays

if TYPE_CHECKING:
    from judder.reports.streams import Stream


def stage_reporter() -> Callable[[str], None]:
    """Says each stage as it starts. Reading is announced only on a terminal, so a log of bad input is one line."""
    started = time.monotonic()

    def report(stage: str) -> None:
        if stage != "Reading" or sys.stderr.isatty():
            say(f"[{time.monotonic() - started:4.1f} s] {stage}")

    return report


def print_summary(model: Model) -> None:
    """For a model fresh from `train`."""
    found, arrays = model.assessment, model.arrays
    assert found is not None
    for note in found.notes:
        say(note)
    lines = [
        *filter(None, [found.excerpt_summary]),
        f"Learned from {len(found.knocks)} windows of {model.window} samples at {arrays.rate:.5g} Hz"
        f" ({duration(found.seconds)}).",
        *filter(None, [found.left_out_summary]),
        f"Detector: {model.detector}, on {model.features}.",
        "",
        *_modes(found, arrays),
        found.stop_summary,
        "",
        f"Threshold: {arrays.threshold:.4g}, set on held-out blocks of time with an allowance for drift.",
        found.false_alert_summary,
        *found.advice,
        *_evaluation(found),
    ]
    print("\n".join(lines), flush=True)
    try:
        model.image()
    except JudderError as error:
        say(f"Only for the laptop: {error}")


def _modes(found: Assessment, arrays: ModelArrays) -> list[str]:
    has_velocity = arrays.spectrum is not None
    mads = "".join(f"{axis + ' MAD, mg':>12}" for axis in arrays.axes)
    return [
        f"mode  machine  windows{mads}" + "  velocity, mm/s" * has_velocity,
        *(
            f"{number:4}  {STOPPED if mode.stopped else RUNNING} {mode.windows:8}"
            + "".join(f"{1000 * mad:12.1f}" for mad in mode.mad)
            + f"{mode.velocity:16.2f}" * has_velocity
            for number, mode in enumerate(found.modes, 1)
        ),
    ]


def _evaluation(found: Assessment) -> list[str]:
    if not found.faulty:
        return []
    from judder.reports.conclusions import faults_conclusion, training_streams  # slow to import

    counts, (_, faulty) = found.confusion, training_streams(found)
    return [
        "",
        f"{'windows':18} {'no alert':>9} {'alert':>9}",
        f"{'healthy, held out':18} {counts.healthy_quiet:9} {counts.healthy_alert:9}",
        f"{'faulty':18} {counts.faulty_quiet:9} {counts.faulty_alert:9}",
        f"AUC of single windows: {found.auc:.3f}",
        *(f"{printable(path)}: {_outcome(stream)}" for (path, _), stream in zip(found.faulty, faulty, strict=True)),
        printable(faults_conclusion(faulty)),
    ]


def _outcome(faulty: "Stream") -> str:
    if not faulty.alerts:
        return "no alert"
    first = faulty.alerts[0]
    return (
        f"alert from window {first.rows.start + 1} ({first.first_cause}), on for {percent(faulty.share_in_alert)};"
        f" at worst {faulty.worst_alert.severity}"
    )
