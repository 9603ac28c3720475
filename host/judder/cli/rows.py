"""Printing verdicts as a table, CSV or JSON lines."""

import csv
import json
import sys
from collections.abc import Iterable

from judder.cli.messages import printable
from judder.cli.options import Format
from judder.pipeline.verdicts import FIELDS, Verdict, is_unknown
from judder.spreadsheet import verdict_cells

HEADER = Verdict._make(FIELDS)  # each field holds its own name
WIDTHS = {"time": 10, "alert": 5, "cause": 34, "machine": 8, "level": 7, "rise": 6}  # the other columns have 9


def print_verdicts(verdicts: Iterable[Verdict], format: Format, live: bool = False) -> None:
    """Print a row for each verdict; `live` flushes each at once. Bad input found before the first prints nothing."""
    write_csv = csv.writer(sys.stdout, lineterminator="\n").writerow
    clean = printable if sys.stdout.isatty() else str  # a file or a pipe gets control characters as they are
    for number, verdict in enumerate(verdicts):
        if format is Format.JSON:
            print(_json_line(verdict))
        elif format is Format.CSV:
            if not number:
                write_csv(FIELDS)
            write_csv(map(clean, verdict_cells(verdict)))
        else:
            if not number:
                print(_table_line(HEADER))
            print(_table_line(verdict))
        if live:
            sys.stdout.flush()


def _table_line(verdict: Verdict) -> str:
    """The source comes last, as it may be long."""
    cells = [_table_cell(name, getattr(verdict, name)) for name in FIELDS if name != "source"]
    return " ".join([*cells, printable(verdict.source)])


def _table_cell(name: str, value: str | float) -> str:
    """Words go to the left of their columns, and numbers to the right."""
    if not isinstance(value, str):
        value = "" if is_unknown(value) else format(value, "d" if FIELDS[name] is bool else ".2f")
    width = WIDTHS.get(name, 9)
    return f" {printable(value):{width}}" if FIELDS[name] is str else value.rjust(width)


def _json_line(verdict: Verdict) -> str:
    """Numbers are rounded as in the CSV."""
    row = verdict._asdict()
    for (name, kind), cell in zip(FIELDS.items(), verdict_cells(verdict), strict=True):
        if kind is not str:
            row[name] = (int(cell) if kind is bool else float(cell)) if cell else None
    return json.dumps(row)
