"""The page of `judder outliers --report`."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from judder.naming import counted
from judder.reports import charts
from judder.reports.blocks import Chart, Grid, Page, Section, Table, Tone
from judder.reports.table_series import GROUP_COLOURS, Timeline, column_chart, score_chart
from judder.reports.thinning import PAGE_POINTS, Rows
from judder.reports.writing import write_page
from judder.tables import Outliers
from judder.tables.series import Series, split_series

CHARTS_MAX = 16  # of single columns, which bounds the page's size
GROUPS_MAX = 8
EPISODES_LISTED = 100
TOP_ROWS = 20
COLUMNS_LISTED = 10


def outliers_report(found: Outliers, path: str | Path) -> None:
    """Write a page on what `judder.tables.outliers` found."""
    name, count = Path(found.source).name, int(found.outlier.sum())
    groups = split_series(found.table, found.by, found.order)
    groups = dict(sorted(groups.items(), key=lambda item: -found.score[item[1].rows].max()))
    drawn = min(len(groups), GROUPS_MAX)
    each = min(len(found.columns), CHARTS_MAX // max(2, drawn))
    timeline = Timeline.of(found, PAGE_POINTS // (drawn * each + min(len(groups), len(GROUP_COLOURS) + 1)))
    lead = (
        "A row's score says how rare its readings are: 0 is the commonest, and a row above the cut-off is an outlier."
        " Every outlier is marked, and those too close to tell apart share a marker. Drag to zoom in."
    )
    overview = score_chart(found, timeline, groups)
    sections = [
        Section("Over time" if found.order is not None else "Row by row", lead, [overview]),
        _readings(found, timeline, groups, each),
    ]
    if found.episodes:
        sections.append(
            Section(
                "Episodes", "An episode is a run of outliers that follow closely on one another.", [_episodes(found)]
            )
        )
    lead = "The cause names the column that adds most to the row's score. Rows count from 1, without the header."
    sections.append(Section("The highest scores", lead, [_top_rows(found)]))
    hours = _times_of_day(found)
    sections.append(Section("Scores and times of day" if hours else "Scores", "", [Grid([_histogram(found), *hours])]))
    facts = {f"{'outlier' if count == 1 else 'outliers'} in {counted(len(found.score), 'row')}": f"{count:,}"}
    if found.order is not None:
        facts["episode" if len(found.episodes) == 1 else "episodes"] = f"{len(found.episodes):,}"
    facts |= {"cut-off": f"{found.cutoff:.2f}", "highest score": f"{found.score.max():,.2f}"}
    tone: Tone = "caution" if found.caveats else "good"
    conclusion = " ".join([_conclusion(found), *found.caveats])
    alarming = (found.score[found.outlier] > found.automatic_cutoff).any()
    write_page(
        Page(f"Outliers: {name}", conclusion, "alert" if alarming else tone, facts, sections, notes=found.notes), path
    )


def _conclusion(found: Outliers) -> str:
    count, total = int(found.outlier.sum()), counted(len(found.score), "row")
    automatic = found.cutoff == found.automatic_cutoff
    if not count:
        none = f"of the {total} scores above the cut-off of {found.cutoff:.2f}."
        return f"Nothing stands out: none {none}" if automatic else f"None {none}"
    stand_out = "stands out" if count == 1 else "stand out"
    seen = f"{count:,} of {total} {stand_out if automatic else 'flagged as asked'}"
    if found.episodes:
        worst = max(found.episodes, key=lambda episode: episode.peak)
        start, end = _cell(worst.start), _cell(worst.end)
        when = f"at {start}" if start == end else f"from {start} to {end}"
        where = f" on {_cell(found.group_name(worst.group))}" if found.by else ""
        seen += f", in {counted(len(found.episodes), 'episode')}."
        cause = "main cause" if worst.mixed else "cause"
        seen += f" The highest is{where} {when}, with the {cause} “{_cell(worst.cause)}”."
    else:
        row = int(found.score.argmax())
        seen += f". The highest is row {row + 1:,}, with the cause “{_cell(found.cause_in_full(row))}”."
    return f"{seen} {found.worst_group}".strip()


def _most_blamed(found: Outliers, rows: Rows, count: int) -> list[int]:
    """The columns that explain the most of these rows' outliers."""
    flagged = rows[found.outlier[rows]]
    blame = np.bincount(found.contributions[flagged].argmax(axis=1), minlength=len(found.columns))
    return [int(column) for column in np.argsort(-blame, kind="stable")[:count]]


def _readings(found: Outliers, timeline: Timeline, groups: dict[Any, Series], each: int) -> Section:
    """The first few `groups`, with a chart for `each` many columns."""
    keys = list(groups)[:GROUPS_MAX]
    drawn: list[Chart] = []
    for key in keys:
        rows, episodes = groups[key].rows, [episode for episode in found.episodes if episode.group == key]
        for column in _most_blamed(found, rows, each):
            if drawn and not found.contributions[rows, column].any():  # constant in this group
                continue
            title = (f"{_cell(found.group_name(key))}: " if found.by else "") + charts.clipped(found.columns[column])
            drawn.append(column_chart(title, found, timeline, groups[key], episodes, column))
    lead = "The columns that were scored, the most often blamed first."
    if each < len(found.columns):
        lead += f" Of {len(found.columns):,}, the first {each} are drawn."
    if len(keys) < len(groups):
        lead += f" Of {len(groups):,} groups, the {len(keys)} with the highest scores are drawn."
    return Section("The readings", lead, drawn if len(drawn) <= 3 else [Grid(drawn, shared_legend=True)])


def _episodes(found: Outliers) -> Table:
    episodes = sorted(found.episodes, key=lambda episode: -episode.peak)[:EPISODES_LISTED]
    group = [found.by] if found.by else []
    rows = []
    for episode in episodes:
        words = [episode.group] if found.by else []
        words += [episode.start, episode.end, episode.cause]
        rows.append([*map(_cell, words), f"{episode.outliers:,}", f"{episode.peak:.2f}"])
    caption = "The highest peak first."
    if len(rows) < len(found.episodes):
        caption += f" These are {len(rows)} of {len(found.episodes):,}: --episodes prints them all."
    return Table(
        [*group, "start", "end", "main cause", "outliers", "peak score"], rows, range(len(group) + 3), "", caption
    )


def _top_rows(found: Outliers) -> Table:
    least = np.sort(found.score)[-TOP_ROWS:][0]
    candidates = np.flatnonzero(found.score >= least)
    top = candidates[np.argsort(-found.score[candidates], kind="stable")[:TOP_ROWS]]
    context = [found.table[found.by]] if found.by else []
    context += [] if found.when is None else [found.when]
    context += [found.cells[found.columns[column]] for column in _most_blamed(found, top, COLUMNS_LISTED)]
    rows = [
        [
            f"{row + 1:,}",
            f"{found.score[row]:.2f}",
            _cell(found.cause[row]) or "not an outlier",
            *(_cell(column[row]) for column in context),
        ]
        for row in top.tolist()
    ]
    return Table(["row", "score", "cause", *(charts.clipped(column.name) for column in context)], rows, words=(2,))


def _histogram(found: Outliers) -> Chart:
    edges = np.linspace(0, 1.02 * max(found.score.max(), found.cutoff) or 1, 61)
    usual, rare = (np.histogram(found.score[found.outlier == on], edges)[0].astype(float) for on in (False, True))
    traces = [
        charts.steps("ordinary", edges, usual, charts.BLUE),
        charts.steps("outlier", edges, rare, charts.VERMILION),
    ]
    layout = {
        "xaxis": charts.axis("score"),
        "yaxis": charts.log_axis("rows", 0.6, 2 * max(usual.max(), rare.max(), 1)),
        "shapes": [charts.limit("cut-off", found.cutoff, "x")],
    }
    caption = "The scale is logarithmic, so that a single row shows."
    return Chart("How the scores are spread", traces, layout, caption)


def _times_of_day(found: Outliers) -> list[Chart]:
    if found.order is None or found.order.dtype not in (pl.Datetime, pl.Time) or not found.outlier.any():
        return []
    hours = found.order.dt.hour()
    rows, outliers = (
        np.bincount(h.drop_nulls().to_numpy(), minlength=24) for h in (hours, hours.filter(found.outlier))
    )
    if not outliers.any():
        return []
    middles, expected = np.arange(24) + 0.5, rows * outliers.sum() / rows.sum()
    bars = {"type": "bar", "x": middles, "y": outliers, "marker": {"color": charts.VERMILION}, "hoverinfo": "y"}
    traces = [
        charts.named("outliers") | bars,
        charts.line("if the hour did not matter", middles, expected, charts.INK, dash="dot"),
    ]
    ticks = list(range(0, 25, 6))
    layout = {
        "xaxis": charts.axis("time of day", range=[0, 24], tickvals=ticks, ticktext=[f"{h:02}:00" for h in ticks]),
        "yaxis": charts.axis("outliers", rangemode="tozero"),
    }
    busiest = np.flatnonzero(outliers == outliers.max())
    which = f"{len(busiest)} hours tie for" if len(busiest) > 1 else f"The hour from {busiest[0]:02}:00 has"
    caption = f"{which} the most: {outliers.max():,} of {outliers.sum():,}."
    return [Chart("When outliers fall", traces, layout, caption)]


def _cell(value: Any) -> str:
    return "" if value is None else charts.clipped(str(value))
