"""The explorer's scatter plots, with a dot for each window."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from judder.exploring import Exploration
from judder.exploring.profiles import BANDS, MAD, MEAN, VARIANCE
from judder.exploring.projections import principal_components, telling_columns
from judder.reports import charts
from judder.reports.blocks import Chart, Grid, Section, Spec, Tabs
from judder.training.sampling import spread_evenly
from judder_export.arrays import Floats

DOTS_MAX = 2400  # in a chart
EXTREMES = 5  # windows at each end of each axis that are always drawn
THIRDS = ("first third", "middle third", "last third")
SHOWN_AS: dict[str, tuple[str, Callable[[Floats], Floats]]] = {
    MAD: (", mg", lambda g: 1000 * g),
    VARIANCE: (", mg²", lambda squared: 1e6 * squared),
    BANDS: (", mg", lambda logs: 1000 * np.exp(logs / 2)),
    MEAN: (", g", lambda g: g),
}


@dataclass(frozen=True)
class _Cloud:
    groups: dict[str, Floats]  # each is (windows, dimensions)
    titles: list[str]
    logarithmic: bool = False


def scatter_sections(found: Exploration, meanings: Mapping[str, str]) -> list[Section]:
    features = [s.feature for s in found.ranking] or list(found.steadiness or found.columns)
    flat = [_flat(f"{name}: {meanings[name]}", _cloud(found, name, 2)) for name in features]
    points, shares = principal_components(found.profiles)
    titles = [f"component {number} ({share:.0%})" for number, share in enumerate(shares, 1)]
    flat.append(_flat("PCA: all but the mean, flattened to a plane", _Cloud(_grouped(found, points), titles)))
    lead = "Each dot is a window, drawn on the feature's two most telling axes or bands. " + (
        "A good feature keeps the other colours away from the healthy one."
        if found.profiles[1:]
        else "On a steady machine the colours mix; separate clouds are modes, or drift."
    )
    if sum(profile.windows for profile in found.profiles) > DOTS_MAX:
        lead += " The dots are a sample that includes the extremes."
    sections = [Section("The features, window by window", lead, [Grid(flat, shared_legend=True)])]
    if solid := [_solid(name, _cloud(found, name, 3)) for name in features if len(found.columns[name]) >= 3]:
        sections.append(Section("In three dimensions", "Choose a feature, and drag to rotate it.", [Tabs(solid)]))
    return sections


def _grouped(found: Exploration, rows: Sequence[Floats]) -> dict[str, Floats]:
    if len(rows) == 1:
        return {name: part for name, part in zip(THIRDS, np.array_split(rows[0], 3), strict=True) if len(part)}
    names = [f"{found.profiles[0].name} (healthy)", *(profile.name for profile in found.profiles[1:])]
    return dict(zip(names, rows, strict=True))


def _cloud(found: Exploration, feature: str, dimensions: int) -> _Cloud:
    groups = _grouped(found, [profile.features[feature] for profile in found.profiles])
    chosen = telling_columns(list(groups.values()), dimensions)
    unit, convert = SHOWN_AS.get(feature, ("", lambda values: values))
    groups = {name: convert(rows[:, chosen]) for name, rows in groups.items()}
    titles = [found.columns[feature][column] + unit for column in chosen]
    if len(chosen) == 1:
        return _Cloud({name: np.c_[np.arange(len(rows)), rows] for name, rows in groups.items()}, ["window", *titles])
    positive = all(rows.min() > 0 for rows in groups.values())
    return _Cloud(groups, titles, feature in (MAD, VARIANCE, BANDS) and positive)


def _dots(cloud: _Cloud, size: float) -> list[Spec]:
    traces = []
    for number, (name, rows) in enumerate(cloud.groups.items()):
        order = np.argsort(rows, axis=0)
        sample = spread_evenly(len(rows), DOTS_MAX // len(cloud.groups))
        drawn = rows[np.unique(np.r_[sample, order[:EXTREMES].ravel(), order[-EXTREMES:].ravel()])]
        symbol = charts.SYMBOLS[number % len(charts.SYMBOLS)]
        style = {"size": size, "symbol": symbol, "opacity": 0.65}
        trace = charts.markers(name, drawn[:, 0], drawn[:, 1], charts.colour(number), **style)
        traces.append(trace | ({"type": "scatter3d", "z": drawn[:, 2]} if rows.shape[1] == 3 else {}))
    return traces


def _axes(cloud: _Cloud) -> Spec:
    rows = np.concatenate(list(cloud.groups.values()))
    return {
        f"{letter}axis": charts.log_axis(title, values.min() / 1.3, values.max() * 1.3)
        if cloud.logarithmic and values.max() > 4 * values.min()
        else charts.axis(title)
        for letter, title, values in zip("xyz", cloud.titles, rows.T, strict=False)
    }


def _flat(title: str, cloud: _Cloud) -> Chart:
    healthy, *others = _dots(cloud, 5)
    return Chart(title, [healthy | {"zorder": 1}, *others], _axes(cloud), legend=False)


def _solid(title: str, cloud: _Cloud) -> Chart:
    scene = _axes(cloud) | {"aspectmode": "cube", "camera": {"eye": {"x": 1.3, "y": -1.7, "z": 0.7}}}
    return Chart(title, _dots(cloud, 2.5), {"scene": scene, "margin": dict.fromkeys("lrtb", 0)}, height=520)
