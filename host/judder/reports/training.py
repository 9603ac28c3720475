"""The page of `judder train --report`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from judder.assessment import Assessment, auc
from judder.comparing import Comparison
from judder.errors import JudderError
from judder.model import Model
from judder.naming import duration, percent
from judder.pipeline.machine import RUNNING, STOPPED
from judder.pipeline.scoring import Scores
from judder.reports import charts
from judder.reports.blocks import Block, Chart, Grid, Page, Remark, Section, Shaded, Table
from judder.reports.comparison import comparison_table
from judder.reports.conclusions import CAUGHT_SHARE, is_caught, training_conclusion, training_streams
from judder.reports.costs import cost_table, image_size
from judder.reports.streams import Stream, figure, worst_first
from judder.reports.thinning import PAGE_POINTS, Mask, distinct_markers
from judder.reports.timelines import HOW_ALERTS_WORK, binned, score_bins, timelines
from judder.reports.writing import write_page

ROC_POINTS = 300
TWO_COUNTS = (
    "The ROC curve's dot counts single windows above the threshold. The alert draws on several windows, so it can miss"
    " the first faulty ones, and catch those under the threshold."
)


def training_report(trained: Model | Comparison, path: str | Path) -> None:
    """Write a page on what `judder.train` or `judder.comparing.compare` has just returned."""
    model = trained.chosen if isinstance(trained, Comparison) else trained
    found = model.assessment
    if found is None:
        raise JudderError(f"{path}: a saved model keeps no record of its training; report on one from judder.train")
    healthy, faulty = training_streams(found)
    models = trained.models if isinstance(trained, Comparison) else {model.detector: model}
    limits, size, points = model.arrays.limits, image_size(model), PAGE_POINTS // (2 if faulty else 1)

    sections = []
    if isinstance(trained, Comparison):
        lead = "Each detector learned from the same windows, and chose its threshold in the same way."
        sections.append(Section("The detectors side by side", lead, [comparison_table(trained)]))
    sections += [
        _separation(found, faulty, models),
        Section(
            "Over time",
            HOW_ALERTS_WORK,
            [
                *timelines(healthy, limits, "Healthy, held out: ", False, points),
                *timelines(faulty, limits, "Faulty: ", True, points),
            ],
        ),
        _modes(model, found),
        *_losses(models),
        Section("What it costs on the board", "Counted from the model, not timed.", [cost_table(model)]),
    ]
    alerts = "false alert" if found.false_alerts == 1 else "false alerts"
    facts = {f"{alerts} in {duration(found.seconds)}": f"{found.false_alerts}"}
    if faulty:
        which = "the worst faulty recording" if faulty[1:] else "the faulty recording"
        facts[f"of {which} in alert"] = percent(min(stream.share_in_alert for stream in faulty))
    facts["operating modes" if found.modes[1:] else "operating mode"] = f"{len(found.modes)}"
    if isinstance(size, int):
        facts["bytes of model image"] = f"{size:,}"
    warnings = found.advice + ([] if isinstance(size, int) else [f"{size[0].upper()}{size[1:]}."])
    conclusion, tone = training_conclusion(found)
    conclusion = f"{conclusion} {found.excerpt_summary}".strip()
    title = f"Training report: {model.detector}"
    write_page(Page(title, conclusion, "caution" if warnings else tone, facts, sections, warnings, found.notes), path)


def _separation(found: Assessment, faulty: Sequence[Stream], models: dict[str, Model]) -> Section:
    lead = (
        "The recording is cut into windows, and each gets a score. Held out means that a healthy window was scored by a"
        " fit that had not seen its block of time, as new data would be."
    )
    blocks: list[Block] = [Grid([_histogram(found), _roc(models)] if faulty else [_histogram(found)])]
    blocks += [_confusion(found), Remark(found.false_alert_summary)]
    if faulty:
        blocks.append(_faults(found, faulty))
    return Section("Healthy against faulty" if faulty else "Healthy scores", lead, blocks)


def _histogram(found: Assessment) -> Chart:
    classes = {"healthy, held out": (found.healthy_scores.score, charts.BLUE)}
    if found.faulty_scores:
        classes["faulty"] = (found.faulty_scores.score, charts.VERMILION)
    edges = score_bins(np.concatenate([scores for scores, _ in classes.values()]))
    traces = [
        charts.steps(name, edges, binned(scores, edges) / len(scores), shade)
        for name, (scores, shade) in classes.items()
    ]
    layout = {
        "xaxis": charts.log_axis("score", edges[0], edges[-1]),
        "yaxis": charts.axis("share of its windows", tickformat=".0%", rangemode="tozero"),
        "shapes": [charts.limit("threshold", 1, "x")],
    }
    caption = "Healthy windows belong to the left of the threshold, and faulty ones to the right."
    return Chart("Scores of single windows", traces, layout, caption)


def _roc(models: dict[str, Model]) -> Chart:
    traces = []
    for number, (name, model) in enumerate(models.items()):
        found = model.assessment
        assert found is not None
        assert found.faulty_scores is not None
        classes = [np.sort(found.healthy_scores.score), np.sort(found.faulty_scores.score)]
        cuts = np.concatenate([scores[np.linspace(0, len(scores) - 1, ROC_POINTS, dtype=int)] for scores in classes])
        cuts = np.unique(np.r_[-np.inf, 1, cuts])
        wrong, right = (1 - np.searchsorted(scores, cuts, "right") / len(scores) for scores in classes)
        shade, label = charts.colour(number), f"{name}, AUC {found.auc:.3f}"
        traces.append(charts.line(label, wrong, right, shade, 2, charts.DASHES[number]))
        traces.append(charts.markers(label, wrong[cuts == 1], right[cuts == 1], shade, size=10))
    traces.append(charts.line("chance", np.array([0, 1]), np.array([0.0, 1]), charts.GREY, 1, "dot"))
    share = {"tickformat": ".0%", "range": [-0.03, 1.03]}
    layout = {
        "xaxis": charts.axis("healthy windows above the threshold", **share),
        "yaxis": charts.axis("faulty windows above it", **share),
    }
    caption = (
        "Single windows, not alerts, of all the recordings together. The dot is this model's threshold, and the curve"
        " is every other. The top left corner is perfect, an AUC of 1."
    )
    return Chart("ROC curve", traces, layout, caption)


def _confusion(found: Assessment) -> Table:
    def row(name: str, scores: Scores, faulty: bool) -> dict[str, str | Shaded]:
        def counts(flags: Mask) -> str:
            return f"{flags.sum():,} ({percent(flags.mean())})"

        return {
            "windows": name,
            "no alert": Shaded(counts(~scores.alert), float((~scores.alert).mean()), faulty),
            "alert": Shaded(counts(scores.alert), float(scores.alert.mean()), not faulty),
            "above the threshold": counts(scores.anomalous),
        }

    rows = [row("healthy, held out", found.healthy_scores, False)]
    if found.faulty_scores:
        rows.append(row("faulty", found.faulty_scores, True))
    return Table.of(rows, ["windows"], "Confusion matrix", TWO_COUNTS if found.faulty else "")


def _faults(found: Assessment, faulty: Sequence[Stream]) -> Table:
    rows = [
        {
            "recording": stream.name,
            "caught": "yes" if is_caught(stream) else "partly" if stream.alerts else "no",
            "in alert": percent(stream.share_in_alert),
            "AUC": f"{auc(found.healthy_scores.score, stream.scores.score):.3f}",
            "worst level": stream.level if stream.alerts else "",
            "highest rise, dB": figure(stream.scores.rise.max()),
            "highest velocity, mm/s": figure(stream.scores.velocity.max()),
            "first alert at": stream.alerts[0].start if stream.alerts else "never",
            "first cause": stream.alerts[0].first_cause if stream.alerts else "",
        }
        for stream in worst_first(faulty, faulty=True)
    ]
    caption = (
        f"The least caught comes first. Caught means in alert {CAUGHT_SHARE:.0%} of the time that the machine ran,"
        " once an alert could start."
    )
    return Table.of(
        rows, ["recording", "caught", "worst level", "first alert at", "first cause"], "Each faulty recording", caption
    )


def _modes(model: Model, found: Assessment) -> Section:
    arrays, total = model.arrays, sum(mode.windows for mode in found.modes)
    rows = [
        {
            "mode": f"mode {number}",
            "machine": STOPPED if mode.stopped else RUNNING,
            "windows": f"{mode.windows:,}",
            "share": percent(mode.windows / total),
            **{f"{axis} MAD": f"{1000 * g:.1f}" for axis, g in zip(arrays.axes, mode.mad, strict=True)},
            **({"velocity, mm/s": figure(mode.velocity, 2)} if arrays.spectrum else {}),
        }
        for number, mode in enumerate(found.modes, 1)
    ]
    caption = f"MAD is a robust measure of how hard an axis shakes, here in thousandths of g. {found.left_out_summary}"
    table = Table.of(rows, ["mode", "machine"], caption=caption.strip())
    blocks: list[Chart | Table] = []
    if spectrum := arrays.spectrum:
        hertz = (spectrum.edges[1:] + spectrum.edges[:-1] - 1) / 2 * arrays.rate / spectrum.size
        levels = 1000 * np.sqrt(np.exp(arrays.mean).reshape(len(rows), len(arrays.axes), -1)[..., 1:].sum(axis=1))
        traces = [
            charts.line(f"mode {n + 1}", hertz, level, charts.colour(n), 2, charts.DASHES[n // len(charts.COLOURS)])
            for n, level in enumerate(levels)
        ]
        layout = {"xaxis": charts.axis("Hz"), "yaxis": charts.log_axis("mg", levels.min() / 1.5, levels.max() * 1.5)}
        blocks.append(Chart("Vibration in each band, all axes together", traces, layout))
    if len(rows) > 1:
        modes = np.add(found.healthy_scores.mode, 1, dtype=np.float64)
        minutes = np.arange(len(modes), dtype=np.float64) * found.window_seconds / 60
        drawn = distinct_markers(minutes, modes, modes)
        traces = [
            charts.markers(f"mode {n + 1}", minutes[own], modes[own], charts.colour(n), symbol="square")
            for n, own in enumerate(drawn[modes[drawn] == mode] for mode in range(1, len(rows) + 1))
        ]
        layout = {"xaxis": charts.axis("minutes of healthy data"), "yaxis": charts.axis("mode", dtick=1)}
        blocks.append(Chart("When each mode ran", traces, layout, legend=False))
    lead = "A mode is one healthy way of running, such as a speed. Each window is judged against the nearest mode."
    return Section("Operating modes", lead, [table, Remark(found.stop_summary), Grid(blocks)])


def _losses(models: dict[str, Model]) -> list[Section]:
    """One for the autoencoder, if it is among the models."""
    lead = "It should fall and then level off. It stays above 0, since the network learns to take added noise off."
    layout = {"xaxis": charts.axis("step"), "yaxis": charts.axis("loss", rangemode="tozero")}
    for model in models.values():
        if model.assessment and (loss := model.assessment.loss) is not None:
            line = charts.line("loss", np.arange(1, len(loss) + 1), loss, charts.BLUE)
            return [Section("The autoencoder's loss", lead, [Chart("", [line], layout, legend=False)])]
    return []
