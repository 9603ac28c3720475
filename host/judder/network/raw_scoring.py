"""Scoring a node's raw samples on this computer."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from judder.board.events import Health
from judder.board.pushing import model_id
from judder.errors import JudderError
from judder.model import Model
from judder.pipeline.scoring import Scorer
from judder.pipeline.verdicts import Verdict
from judder.pipeline.windows import Windows

# As on a board: docs/protocol.md, "When a model suits".
RATE_TOLERANCE = 0.05  # of the model's rate
RANGE_TOLERANCE = 1.03  # times the node's range, which the model's peak may be
STEP_TOLERANCE = 3.1  # times the model's step, which the node's may be


class RawScorer:
    """A window never spans a gap. The evidence for an alert lasts until the node restarts."""

    def __init__(self, model: Model, name: str) -> None:
        self.mismatch = ""  # why the model does not suit the last samples
        self._model, self._name = model, name
        self._axes = ["xyz".index(axis) for axis in model.layout.axes]
        self._scorer = Scorer(model.arrays)
        self._held = np.empty((0, len(self._axes)))
        self._boot, self._next_index = "", -1

    def score(self, block: dict[str, Any]) -> list[Verdict]:
        """The verdicts that a `raw` report completes."""
        samples = np.frombuffer(block["data"], "<i2").reshape(-1, 3)[:, self._axes] * float(block["scale"])
        self.mismatch = self._mismatch(block["rate"], block["range"], block["scale"])
        if block["boot"] != self._boot or self.mismatch:
            self._scorer = Scorer(self._model.arrays)
            self._boot, self._next_index = block["boot"], -1
        if self.mismatch:
            return []
        end = block["index"] + len(samples)
        if block["index"] == self._next_index:
            samples = np.concatenate([self._held, samples])
        window = self._model.window
        count = len(samples) // window
        self._held, self._next_index = samples[count * window :], end
        if not count:
            return []
        windows = np.ascontiguousarray(samples[: count * window].reshape(count, window, -1).transpose(0, 2, 1))
        times = (end - len(samples) + window * np.arange(count)) / block["rate"]
        return list(self._scorer.score(Windows(windows, [self._name] * count, times)))

    def amend(self, health: Health) -> Health:
        """The node's condition, with this model in place of its own."""
        if health.state not in ("monitoring", "no-model", "unsuited"):
            return health
        state = "unsuited" if self.mismatch else "monitoring"
        health = health._replace(machine="", level="", cause="")  # these come from the board's own model
        return health._replace(state=state, model=_model_id(self._model), reason=self.mismatch)

    def _mismatch(self, rate: float, full_scale: float, scale: float) -> str:
        model = self._model.arrays
        if abs(rate / model.rate - 1) > RATE_TOLERANCE:
            return (
                f"the model's rate is {model.rate:.5g} Hz, and the node's {rate:.3g} Hz; see `judder configure --rate`"
            )
        if full_scale * RANGE_TOLERANCE < model.peak:
            return (
                f"the model needs a range of {model.peak:.3g} g, and the node's is {full_scale:g} g; "
                "see `judder configure --range`"
            )
        if model.resolution and scale > STEP_TOLERANCE * model.resolution:
            return (
                f"the model needs a resolution of {model.resolution * 1000:.3g} mg, and the node's is "
                f"{scale * 1000:.3g} mg; see `judder configure --range`"
            )
        return ""


@lru_cache(1)
def _model_id(model: Model) -> str:
    with suppress(JudderError):
        return model_id(model.image())
    return "--model"  # one that no board can run has no id
