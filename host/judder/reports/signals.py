"""The explorer's raw traces and spectra."""

import numpy as np

from judder.exploring import Exploration
from judder.exploring.profiles import Profile
from judder.reports import charts
from judder.reports.blocks import Chart, Grid, Section, Spec
from judder.reports.thinning import envelope
from judder_export.arrays import Floats

CLOSE_UP = 200  # samples
TRACE_POINTS = 1000


def signal_sections(found: Exploration) -> list[Section]:
    profiles = found.profiles
    whole = [_whole(profile) for profile in profiles]
    close = [_close_up(profile) for profile in profiles]
    whole_reach, close_reach = (max(np.abs(y).max() for lanes in views for _, y in lanes) for views in (whole, close))
    traces = []
    for number, profile in enumerate(profiles):
        traces.append(_lanes(f"{profile.name}: close up", profile, number, close[number], close_reach))
        traces.append(_lanes(f"{profile.name}: all of it", profile, number, whole[number], whole_reach))
    spectra = [_spectra(profiles, axis) for axis in range(len(profiles[0].density))]
    return [
        Section(
            "Spectra",
            "How hard each axis shakes at each frequency, averaged over the windows. A peak is something that turns or"
            " rings. Unbalance raises the peak at the shaft's speed, and rubbing raises the floor.",
            [Grid(spectra, shared_legend=True)],
        ),
        Section(
            "Raw traces",
            "The samples in thousandths of g, with the mean removed. Recordings share a scale, and every peak is kept.",
            [Grid(traces)],
        ),
    ]


def _whole(profile: Profile) -> list[tuple[Floats, Floats]]:
    recording = profile.recording
    seconds = np.concatenate([s.start + np.arange(len(s.samples)) / recording.rate for s in recording.segments])
    lanes = []
    for samples in recording.samples.T:
        drawn = envelope(samples, TRACE_POINTS)
        lanes.append((seconds[drawn], 1000 * (samples[drawn] - samples.mean())))
    return lanes


def _close_up(profile: Profile) -> list[tuple[Floats, Floats]]:
    segment = max(profile.recording.segments, key=lambda segment: len(segment.samples))
    first = max(0, (len(segment.samples) - CLOSE_UP) // 2)
    samples = segment.samples[first : first + CLOSE_UP]
    seconds = segment.start + (first + np.arange(len(samples))) / profile.recording.rate
    return [(seconds, 1000 * (values - values.mean())) for values in samples.T]


def _lanes(title: str, profile: Profile, number: int, lanes: list[tuple[Floats, Floats]], reach: float) -> Chart:
    """One axis above another."""
    count, reach = len(lanes), float(1.05 * reach or 1)
    layout: Spec = {"xaxis": charts.axis("seconds", anchor="free", position=0)}
    traces = []
    for lane, (axis, (x, y)) in enumerate(zip(profile.recording.axes, lanes, strict=True)):
        suffix = str(lane + 1) if lane else ""
        domain = [(count - lane - 1) / count, (count - lane - 0.2) / count]
        layout[f"yaxis{suffix}"] = charts.axis(axis, domain=domain, range=[-reach, reach], nticks=4)
        traces.append(charts.line(axis, x, y, charts.colour(number), 1) | {"yaxis": f"y{suffix}"})
    return Chart(title, traces, layout, height=70 + 60 * count, legend=False)


def _spectra(profiles: list[Profile], axis: int) -> Chart:
    levels = [1000 * np.sqrt(profile.density[axis]) for profile in profiles]
    high = max(level.max() for level in levels) or 1.0
    low = max(min(level.min() for level in levels), high / 1e5)
    traces = []
    for number, (profile, level) in enumerate(zip(profiles, levels, strict=True)):
        drawn, dash = envelope(level, TRACE_POINTS), charts.DASHES[number // len(charts.COLOURS) % len(charts.DASHES)]
        width = 1.3 if number else 2.4
        traces.append(
            charts.line(profile.name, profile.frequencies[drawn], level[drawn], charts.colour(number), width, dash)
        )
    layout = {"xaxis": charts.axis("Hz"), "yaxis": charts.log_axis("mg / √Hz", low / 1.3, high * 1.3)}
    return Chart(f"{profiles[0].recording.axes[axis]} axis", traces, layout, legend=False)
