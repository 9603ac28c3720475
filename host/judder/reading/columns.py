"""A recording's format: which of its columns hold the axes and the time, and what the file says of them."""

import re
from typing import NamedTuple
from unicodedata import normalize

from judder.errors import JudderError
from judder.reading.axes import G_FORCE, axes_by_position, choose_accelerometer, named_sensors, require_one_sensor
from judder.reading.cells import Column, Dialect, Kind
from judder.reading.column_names import NO_TIME, Roles, parse_option
from judder.reading.dialect import sniff
from judder.reading.notes import NoDataError, Tally
from judder.reading.time_column import TimeColumn, describe_time, find_time
from judder.reading.types import AXES, ReadOptions
from judder.reading.units import split_units

FORMAT_VERSION = 1

_OWN_FORMAT = re.compile(
    rb'(?:sep=.\s+)?"?# judder recording (?P<version>\d{1,9})'
    rb"(?:\W+rate=(?P<rate>\d+\.?\d*(?:e.\d+)?))?(?P<in_g>\W+units=g)?"
)
# A port that was opened in the middle of a number gives a first line such as `21,-0.171,0.974`.
_CUT_FIRST_LINE = re.compile(rb"(\d\d+[,; \t].*\n)(?:-?\d\.\d.*\n){20}")

Axes = tuple[str, ...]


class Format(NamedTuple):
    dialect: Dialect
    axes: Axes
    indices: tuple[int, ...]  # the axes' columns, then any others of the three, since gravity needs all three
    sensor: str | None  # what the axes' names share, where they were found by name
    units: str | None
    time: TimeColumn | None
    rate: float | None = None  # where the file states it


def find_format(text: bytes, options: ReadOptions, model_axes: Axes, tally: Tally) -> Format:
    """From the top of a file. `model_axes` is empty where there is no model."""
    own = _OWN_FORMAT.match(text)
    if own and int(own["version"]) > FORMAT_VERSION:
        raise JudderError(f"is in recording format {int(own['version'])}, not {FORMAT_VERSION}; upgrade judder")
    if own and not float(own["rate"] or 0):
        raise JudderError("line 1 lacks a valid rate=; restore that line, or delete it")
    dialect, columns = sniff(text, options.get("separator"))
    if not dialect.preamble and (cut := _CUT_FIRST_LINE.match(text)):
        dialect = dialect._replace(preamble=cut[1])
    format = _choose_columns(dialect, [*map(_with_unit_in_name, columns)], options, model_axes, tally)
    if own and own["in_g"]:
        format = format._replace(units="g", time=format.time and format.time._replace(unit=1.0))
    return format._replace(rate=float(own["rate"])) if own else format


def _with_unit_in_name(column: Column) -> Column:
    name = f"{column.name} ({column.unit.strip('()[]')})" if column.unit.strip("-") else column.name
    return column._replace(name=normalize("NFKC", name)[:200])


def _choose_columns(dialect: Dialect, columns: list[Column], options: ReadOptions, model: Axes, tally: Tally) -> Format:
    """By --columns, else by name, else by position."""
    if all(column.kind != Kind.NUMBER for column in columns):
        raise NoDataError("holds no rows of numbers; give a recording with a sample on each line, or its --separator")
    roles = parse_option(options.get("columns") or (), columns)
    time = roles.pop("time") if "time" in roles else find_time(columns, roles.values(), tally)
    if time == NO_TIME:
        time = None
    numeric = [index for index, column in enumerate(columns) if column.kind == Kind.NUMBER and index != time]

    sensors, sensor = named_sensors(columns, time), None
    if sensors and not roles:
        sensor = choose_accelerometer(sensors, columns, tally)
        roles = sensors[sensor]
    require_one_sensor(columns, roles)
    # Among values with spaces between them, a banner such as `Gravity on Z` may pass for a header.
    is_banner = sensor is not None and dialect.separator == " " and len(roles) < min(len(numeric), 3)
    if not roles or is_banner:
        roles = axes_by_position(columns, numeric)
    if "1" in roles:
        roles = dict(zip(model if len(model) == len(roles) else AXES, roles.values(), strict=False))

    axes = _axes_to_read(roles, model, tally)
    groups = [list(group.values()) for group in (roles, *sensors.values())]
    if not columns[-1].name:
        groups.append(numeric)
    indices = _with_other_axes([roles[axis] for axis in axes], groups, numeric)
    units = "g" if sensor == G_FORCE else _stated_units([columns[index] for index in indices])
    return Format(dialect, axes, indices, sensor, units, None if time is None else describe_time(columns, time))


def _axes_to_read(roles: Roles, model: Axes, tally: Tally) -> Axes:
    found = tuple(sorted(roles))
    if not set(model) <= set(found):
        raise JudderError(f"has only {','.join(found)}, but the model needs {','.join(model)}; give --columns")
    if 0 < len(model) < len(found):
        tally.add(f"took only {','.join(model)}, as the model does")
    return model or found


def _with_other_axes(picked: list[int], groups: list[list[int]], numeric: list[int]) -> tuple[int, ...]:
    """The picked columns, then the rest of the first group of three numeric columns that holds them all."""
    all_three = next((group for group in groups if len(group) == 3 and {*picked} <= {*group} <= {*numeric}), [])
    return tuple(dict.fromkeys(picked + all_three))


def _stated_units(columns: list[Column]) -> str | None:
    units = {split_units(column.name)[1] for column in columns} - {None}
    if len(units) > 1:
        raise JudderError("its axes are in different units; pick others with --columns")
    return units.pop() if units else None
