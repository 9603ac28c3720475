"""Tables of readings."""

from pathlib import Path

import polars as pl

from judder.errors import JudderError


def read_table(path: str | Path) -> pl.DataFrame:
    return _read(path, infer_schema_length=10000, try_parse_dates=True)


def read_table_text(path: str | Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    return read_table(path), _read(path, infer_schema_length=0, try_parse_dates=False)


def _read(path: str | Path, infer_schema_length: int, try_parse_dates: bool) -> pl.DataFrame:
    try:
        with Path(path).open() as file:
            line = file.readline()
        return pl.read_csv(
            path,
            separator=max(",;\t", key=line.count),
            has_header=line[:1] not in "-0123456789",
            infer_schema_length=infer_schema_length,
            try_parse_dates=try_parse_dates,
        )
    except (OSError, pl.exceptions.PolarsError) as error:
        raise JudderError(f"{path}: {error}") from error
