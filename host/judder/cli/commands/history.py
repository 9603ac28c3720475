from typing import Annotated

import typer

import judder
from judder.cli import options
from judder.cli.messages import printable, say


def command(
    db: options.DbOption = None,
    machine: Annotated[str | None, typer.Option(metavar="NAME", help="Only this machine.")] = None,
    days: Annotated[float | None, typer.Option(metavar="N", help="Only the last N days.")] = None,
    starts: Annotated[bool, typer.Option("--starts", help="Also list each ordinary start and stop.")] = False,
    format: options.FormatOption = options.Format.TABLE,
) -> None:
    """List the alerts and faults that `judder serve` has kept."""
    import json
    import sys

    from judder.service import listing, wording

    rows = judder.history(db, machine=machine, days=days, starts=starts)
    if format is options.Format.CSV:
        for line in listing.csv_lines(rows):
            print(printable(line[:-1]) if sys.stdout.isatty() else line[:-1])
    elif format is options.Format.JSON:
        for row in rows:
            print(json.dumps(listing.plain(row)))
    elif not rows:
        say("Nothing has happened in that time." if days else "Nothing has happened yet.")
    else:
        width = max(len("machine"), *(len(row.label or row.machine) for row in rows))
        print(f"{'time':19}  {'lasted':>8}  {'machine':{width}}  {'kind':12}  {'level':7}  what")
        for row in rows:
            seconds = row.ended and (row.ended - row.time).total_seconds()
            lasted = "goes on" if seconds is None else wording.duration(seconds) if seconds else ""
            what = f"{row.text} (by {row.who})" if row.who else row.text
            start = f"{row.time:%Y-%m-%d %H:%M:%S}  {lasted:>8}  {row.label or row.machine:{width}}"
            print(printable(f"{start}  {row.kind:12}  {row.level:7}  {what}".rstrip()))
