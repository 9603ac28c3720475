"""Cutting lines into cells one line at a time, so that one garbled line cannot disturb its neighbours."""

import re

import polars as pl

from judder.reading.cells import LABELLED_NUMBER, LABELS, STAMP
from judder.reading.dialect import Dialect


def to_lines(data: bytes) -> pl.Series:
    return pl.Series(data.decode(errors="replace").removesuffix("\n").split("\n"))


def cut(lines: pl.Series, dialect: Dialect) -> pl.DataFrame:
    """A row for each line: its cells in columns "0", "1" and so on, whether it has `more`, and its `stamp`."""
    line = pl.col("line").str.replace(STAMP, "") if dialect.stamped else pl.col("line")
    if dialect.separator == LABELS:
        cells = line.str.extract_all(LABELLED_NUMBER).list.eval(pl.element().str.extract(LABELLED_NUMBER, 2))
    elif dialect.separator == " ":
        cells = line.str.extract_all(r"\S+")
    elif lines.str.contains('"', literal=True).any():
        separator = re.escape(dialect.separator).replace("\\\t", "\\t")
        fields = (line + dialect.separator).str.extract_all(f'(?:"[^"]*"|[^{separator}])*{separator}')
        cells = fields.list.eval(pl.element().str.head(-1))
    else:
        cells = line.str.split(dialect.separator)
    return (
        lines.to_frame("line")
        .with_columns(cells=cells)
        .select(
            *(
                pl.col("cells").list.get(index, null_on_oob=True).str.strip_chars(' \t"\0').alias(str(index))
                for index in range(dialect.width)
            ),
            more=pl.col("cells").list.slice(dialect.width).list.join("").str.strip_chars() != "",
            blank=line.str.strip_chars(' \t,;|"`\0') == "",
            stamp=pl.col("line").str.extract(STAMP) if dialect.stamped else None,
        )
    )
