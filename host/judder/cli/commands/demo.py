from pathlib import Path
from typing import Annotated

from judder.cli import options
from judder.cli.messages import printable, say
from judder.pipeline.verdicts import Verdict


def command(
    output: Annotated[Path, options.output("DIR", "Where its files go.")] = Path("judder-demo"),
) -> None:
    """Do the whole job on a synthetic fan, with no hardware."""
    from judder.cli.training_summary import print_summary
    from judder.virtual import demo

    print(
        "This fan is synthetic: nothing here was measured. judder learns it switched off, slow and fast.\n"
        f"Then the firmware, on a virtual board, watches it being started at {demo.START_AT} s, turned up at"
        f" {demo.SPEED_UP_AT} s,\nknocked at {demo.KNOCK_AT} s, and slowly going out of balance from"
        f" {demo.FAULT_FROM} s.",
        flush=True,
    )
    for outcome in demo.demo(output, lambda stage: say(f"\n{stage}")):
        print(f"\n=== {outcome.model.detector} ===")
        print_summary(outcome.model)
        print(f"\nWhat the board says:\n{'time':>7} {'score':>6} {'rise':>8} {'velocity':>10}")
        before = ""
        for number, verdict in enumerate(outcome.verdicts):
            state = _state(verdict)
            if number % 20 == 0 or state != before:
                figures = f"{verdict.score:6.2f} {verdict.rise:5.1f} dB {verdict.velocity:5.1f} mm/s"
                print(f"{verdict.time:5.0f} s {figures}  {state}{f': {verdict.cause}' * verdict.alert}")
            before = state
        print("\nWrote", *(printable(str(path)) for path in outcome.files), sep="\n  ", flush=True)
    if outcome.model.detector != "autoencoder":  # which would have come last
        print("\nThe autoencoder was left out, as it needs TensorFlow: install judder's `autoencoder` extra.")


def _state(verdict: Verdict) -> str:
    if verdict.alert:
        return f"ALERT, {verdict.level}"
    if verdict.machine != "running":
        return "stopped" if verdict.machine == "stopped" else "changing speed"
    return "an odd window, but no alert" if verdict.anomalous else "healthy"
