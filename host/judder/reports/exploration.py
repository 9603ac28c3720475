"""The page of `judder explore`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from judder.exploring import Exploration
from judder.exploring.profiles import BANDS, CORRELATION, KURTOSIS, MAD, MEAN, SKEW, VARIANCE, Profile
from judder.naming import duration
from judder.reports.blocks import Block, Page, Remark, Section, Shaded, Table, Tone
from judder.reports.scatter_plots import scatter_sections
from judder.reports.signals import signal_sections
from judder.reports.writing import write_page

DRAWN_MAX = 24  # recordings
MEANINGS = {
    MAD: "how hard it shakes, ignoring spikes",
    VARIANCE: "how hard it shakes, spikes included",
    BANDS: "how hard it shakes at each frequency",
    SKEW: "whether it jolts more one way",
    KURTOSIS: "how spiky it is",
    CORRELATION: "how the axes move together",
    MEAN: "the sensor's tilt, not the machine",
}


def exploration_report(found: Exploration, path: str | Path) -> None:
    """Write a page on what `judder.exploring.explore` found."""
    drawn = replace(found, profiles=found.profiles[:DRAWN_MAX])
    sections = [*_ranking(found), *scatter_sections(drawn, MEANINGS), _recordings(found), *signal_sections(drawn)]
    rate = found.profiles[0].recording.rate
    facts = {
        "recordings" if found.profiles[1:] else "recording": f"{len(found.profiles)}",
        f"at {rate:.5g} Hz": duration(sum(profile.seconds_read for profile in found.profiles)),
        f"windows of {found.window} samples": f"{sum(profile.windows for profile in found.profiles):,}",
        "problem in the data" if len(found.problems) == 1 else "problems in the data": f"{len(found.problems)}",
    }
    warnings = [str(problem) for problem in found.problems]
    if len(found.profiles) > DRAWN_MAX:
        warnings.insert(0, f"The charts show the first {DRAWN_MAX} recordings. To join files, give their folder.")
    tone: Tone = "caution" if found.problems or found.mixed else "good"
    title = f"Feature explorer: {found.profiles[0].name}"
    write_page(Page(title, found.conclusion, tone, facts, sections, warnings, found.notes), path)


def feature_table(found: Exploration) -> Table | None:
    """The ranking, or with one recording the steadiness; None if that is too short."""
    if found.ranking:
        others = found.profiles[1:]
        ranked = []
        for place, s in enumerate(found.ranking, 1):
            tilt = s.feature == MEAN
            row: dict[str, str | Shaded] = {"rank": "-" if tilt else str(place), "feature": s.feature}
            row["mean AUC" if others[1:] else "AUC"] = _auc(s.auc, bad=tilt)
            if others[1:]:
                row |= {"lowest AUC": _auc(s.lowest_auc, bad=tilt), "hardest to tell": others[s.hardest].name}
            ranked.append(row | {"margin": f"{min(s.margins):,.1f}", "measures": MEANINGS[s.feature]})
        caption = (
            "AUC: 1 tells every window from a healthy one, and 0.5 is a coin toss. Margin: the nearest recording's"
            " distance, as a multiple of the distance that healthy windows stay within; above 1 is clear of them."
        )
        return Table.of(ranked, ["rank", "feature", "hardest to tell", "measures"], caption=caption)
    if not found.steadiness:
        return None
    rows: list[list[str | Shaded]] = [
        [feature, _auc(auc, bad=True), MEANINGS[feature]] for feature, auc in found.steadiness.items()
    ]
    caption = "AUC of the second half against the first: 0.5 is steady, and near 1 the feature has moved."
    return Table(["feature", "AUC", "measures"], rows, words=(0, 2), caption=caption)


def _auc(auc: float, bad: bool = False) -> Shaded:
    return Shaded(f"{auc:.3f}", max(0.0, 2 * auc - 1) ** 2, bad)


def _ranking(found: Exploration) -> list[Section]:
    if not (table := feature_table(found)):
        return []
    healthy, *others = found.profiles
    blocks: list[Block] = [table, Remark(found.tilt_warning)]
    if not others:
        lead = (
            "A feature that drifts on a healthy machine would raise false alerts. To see which ones would catch a"
            " fault, give a second recording after this one."
        )
        return [Section("Which features hold steady", lead, blocks)]
    if others[1:]:
        rows: list[list[str | Shaded]] = [
            [other.name, *(_auc(s.aucs[number], s.feature == MEAN) for s in found.ranking)]
            for number, other in enumerate(others)
        ]
        blocks.append(Table(["recording", *(s.feature for s in found.ranking)], rows, title="AUC for each recording"))
    lead = (
        f"A feature is a few numbers that sum up a window of samples. For each, a Mahalanobis detector learned from"
        f" {healthy.name}, and then had to tell the other recordings from healthy windows that it had not seen."
    )
    return [Section("Which features tell them apart", lead, blocks)]


def _length(profile: Profile) -> str:
    read = duration(profile.seconds_read)
    return f"{read}, of which {duration(profile.seconds)} kept" if profile.seconds < profile.seconds_read else read


def _recordings(found: Exploration) -> Section:
    rows = [
        [
            profile.name,
            _length(profile),
            f"{profile.windows:,}",
            *(f"{1000 * mad:.1f}" for mad in np.median(profile.features[MAD], axis=0)),
            "{}, {:.3g} Hz".format(*profile.strongest) if profile.density.any() else "-",
            ", ".join(dict.fromkeys(p.kind for p in found.problems if p.recording == profile.name)) or "none",
        ]
        for profile in found.profiles
    ]
    mads = [f"{axis} MAD, mg" for axis in found.columns[MAD]]
    columns = ["recording", "length", "windows", *mads, "strongest", "problems"]
    lead = "Each was checked for clipping, a dead axis, drift and too little data."
    return Section("The recordings", lead, [Table(columns, rows, words=(0, len(columns) - 2, len(columns) - 1))])
