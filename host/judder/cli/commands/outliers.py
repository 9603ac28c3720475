"""`judder outliers`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from judder.cli import options
from judder.cli.messages import printable, say
from judder.files import check_report_path
from judder.naming import counted

if TYPE_CHECKING:
    from judder.tables import Outliers

_EPISODES_TOLD = 10


def command(
    context: typer.Context,
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", help="A table such as CSV or .xlsx, a row for each reading.")
    ],
    columns: Annotated[
        str | None, typer.Option(metavar="A,B", help="Score only these: names, numbers from 1, or ranges like 2-5.")
    ] = None,
    exclude: Annotated[str | None, typer.Option(metavar="A,B", help="Do not score these.")] = None,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN|none", help="Score these groups apart; by default, any devices.")
    ] = None,
    order: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The time or counter, where it is not found by itself.")
    ] = None,
    dates: Annotated[
        str | None, typer.Option(metavar="dmy|mdy|ymd", help="The order of day, month and year, where it is in doubt.")
    ] = None,
    separator: options.SeparatorOption = None,
    reference: Annotated[Path | None, typer.Option(metavar="TABLE", help="A healthy table to fit on.")] = None,
    threshold: Annotated[float | None, typer.Option(metavar="SCORE", help="Flag the rows that score above it.")] = None,
    top: Annotated[int | None, typer.Option(metavar="N", help="Flag the N rows that score highest.")] = None,
    past: Annotated[bool, typer.Option(help="Also score each reading against its recent past.")] = True,
    bins: Annotated[int | None, typer.Option(metavar="N", help="Bins for each column; by default sqrt(rows).")] = None,
    equal_width: Annotated[bool, typer.Option("--equal-width", help="Bins of equal width, not equal count.")] = False,
    episodes: Annotated[bool, typer.Option("--episodes", help="Print the episodes in place of the rows.")] = False,
    format: options.FormatOption = options.Format.TABLE,
    report: options.ReportOption = None,
) -> None:
    """Find the unusual rows in a table of readings, with HBOS."""
    import polars as pl

    from judder.cli.frames import print_frame
    from judder.tables import outliers

    check_report_path(report)
    found = outliers(table, **options.passed_on(context, "table", "episodes", "format", "report"))
    if episodes:
        frame, score = found.episodes_frame(), "peak"
    else:
        frame, score = found.frame(as_written=True), "score"
        if format is options.Format.JSON:
            pairs = zip(found.frame(), frame, strict=True)
            frame = pl.DataFrame([typed if typed.dtype.is_numeric() else written for typed, written in pairs])
    rounded = (
        pl.col(score).round(2).cast(pl.Decimal(scale=2)) if format is options.Format.TABLE else pl.col(score).round(6)
    )
    if report:  # before the rows are printed, so that `| head` cannot cut it off
        from judder.reports import outliers_report

        outliers_report(found, report)
    for note in found.notes:
        say(note)
    print_frame(frame.with_columns(rounded), format)
    _summarise(found, list_episodes=not episodes)
    if report:
        say(f"Saved {report}")


def _summarise(found: "Outliers", list_episodes: bool) -> None:
    count = len(found.episodes)
    summary = f"outliers: {found.outlier.sum():,} of {len(found.score):,} rows, above a score of {found.cutoff:.2f}"
    say(summary + (f", in {counted(count, 'episode')}" if count else ""))
    for sentence in filter(None, [found.worst_group, *found.caveats]):
        say(printable(sentence))
    if not list_episodes:
        return
    highest = sorted(range(count), key=lambda i: -found.episodes[i].peak)[:_EPISODES_TOLD]
    for episode in (found.episodes[i] for i in sorted(highest)):
        group = f"{found.group_name(episode.group)}, " if found.by else ""
        when = episode.start if episode.start == episode.end else f"{episode.start} to {episode.end}"
        cause = f"mainly {episode.cause}" if episode.mixed else episode.cause
        say(printable(f"  {group}{when}: {cause}, peak {episode.peak:.1f}"))
    if count > _EPISODES_TOLD:
        say(f"  and {count - _EPISODES_TOLD:,} with lower peaks; --episodes lists them all")
