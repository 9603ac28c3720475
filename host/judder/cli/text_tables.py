"""Printing a report's table in the terminal."""

import textwrap

from judder.cli.messages import printable
from judder.reports.blocks import Table


def print_table(table: Table) -> None:
    rows = [[printable(str(cell)) for cell in row] for row in (table.columns, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell.ljust(widths[i]) if i in table.words else cell.rjust(widths[i]) for i, cell in enumerate(row))
        print("  ".join(cells).rstrip())
    if table.caption:
        print()
        print_paragraph(table.caption)


def print_paragraph(text: str) -> None:
    print(textwrap.fill(printable(text), 100, break_long_words=False, break_on_hyphens=False), flush=True)
