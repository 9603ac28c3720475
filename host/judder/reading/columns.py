"""Which columns of a recording hold the axes and the time."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import polars as pl

from judder.errors import JudderError
from judder.reading.cells import Dialect, Kind
from judder.reading.dates import to_moments
from judder.reading.dialect import Column
from judder.reading.notes import NoDataError, Tally, quote
from judder.reading.types import AXES, ReadOptions
from judder.reading.units import split_units

_AXIS = re.compile(r"(?!x value$)(.*?\b(?:ac?|gf?|lin|raw|axis|vib\w*|\w*acc\w*)?)([xyz])((?:axis|acc\w*|a|g)?\d*\b.*)")
_OTHER_SENSOR = re.compile(r"gyr|mag|rot|ang|vel|pos|disp|grav|orient|quat|rad|deg|dps|tilt|bias|psd|[uμ]t\b|^g$")
_TIME = re.compile(
    r"time|date|stamp|elapsed|epoch|zeit|temps|tiempo|^x value|\b(ts?|[munμ]?s|\w*sec(ond)?s?|millis|micros)\b"
)
_COUNTER = re.compile(r"(|unnamed 0|i|n[or]?|idx?|index|row|count(er)?|seq|sample.*)$")
_SENSOR = re.compile(r"(id|axis|sensor|device|node|mote|board|channel|imu)( ?(id|name|no|number|type))?$")
_STAMP_NAMES = ("", "received")  # of a capture's last column
_VALUE_IN_TEXT = re.compile(r"\d\.\d|\W-?\d+$")
_TIME_UNITS = {1e-9: "ns|nanos.*", 1e-6: "[uμ]s(ecs?)?|micros.*", 1e-3: "ms(ecs?)?|millis.*", 1: "s|sec(ond)?s?"}
_TIME_UNITS |= {60: "min(ute)?s?", 3600: "h|hrs?|hours?"}

Axes = tuple[str, ...]
Roles = dict[str, int]  # columns by axis; "1", "2" and "3" stand for axes with no name


class Format(NamedTuple):
    dialect: Dialect
    axes: Axes
    indices: tuple[int, ...]  # the axes' columns, then any others of the three, since gravity needs all three
    sensor: str | None  # what the axes' names share, where they were found by name
    units: str | None
    time: int | None
    date: str  # one of the first times if they are text, else empty; later ones are counted in its zone
    time_unit: float | None  # in seconds, where the file says
    received: bool  # the time is a terminal's timestamp
    guessed: bool  # the first dates could be day first or month first
    rate: float | None = None  # where the file states it


def choose_columns(dialect: Dialect, found: list[Column], options: ReadOptions, model: Axes, tally: Tally) -> Format:
    """By --columns, else by name, else by position. `model` is the axes that a model needs, if any."""
    names = (f"{c.name} ({c.unit.strip('()[]')})" if c.unit.strip("-") else c.name for c in found)
    columns = [c._replace(name=normalize("NFKC", name)[:200]) for c, name in zip(found, names, strict=True)]
    if all(column.kind != Kind.NUMBER for column in columns):
        raise NoDataError("holds no rows of numbers; give a recording with a sample on each line, or its --separator")
    chosen = _parse_option(option, columns) if (option := options.get("columns")) else {}
    time = chosen.pop("time") if "time" in chosen else _find_time(columns, chosen, tally)
    time = None if time == -1 else time
    numbers = [index for index, column in enumerate(columns) if column.kind == Kind.NUMBER and index != time]
    sensors = _sensors(columns, time)
    sensor = _accelerometer(sensors, columns, tally) if sensors and not chosen else None
    _require_one_sensor(columns, chosen := chosen if sensor is None else sensors[sensor])
    if not chosen or (sensor is not None and dialect.separator == " " and len(chosen) < len(numbers[:3])):
        chosen = _by_position(columns, numbers)  # a banner such as `Gravity on Z` names no axes
    if "1" in chosen:
        chosen = dict(zip(model if len(model) == len(chosen) else AXES, chosen.values(), strict=False))

    axes = model or tuple(sorted(chosen))
    if not set(axes) <= set(chosen):
        raise JudderError(f"has only {','.join(sorted(chosen))}, but the model needs {','.join(axes)}; give --columns")
    tally.add(f"took only {','.join(axes)}, as the model does", len(axes) < len(chosen))
    picked = [chosen[axis] for axis in axes]
    groups = [[*group.values()] for group in (chosen, *sensors.values())] + [numbers] * (not columns[-1].name)
    all_three = next((group for group in groups if len(group) == 3 and {*picked} <= {*group} <= {*numbers}), [])
    indices = tuple(dict.fromkeys(picked + all_three))
    units = {"g" if sensor == "gf" else split_units(columns[index].name)[1] for index in indices} - {None}
    if len(units) > 1:
        raise JudderError("its axes are in different units; pick others with --columns")
    clock = columns[time or 0]
    date = max(clock.cells, key=len, default="") if time is not None and clock.kind == Kind.MOMENT else ""
    received = bool(date) and clock is columns[-1] and clock.name in _STAMP_NAMES
    guessed = bool(date) and to_moments(pl.Series(clock.cells), like=date).guessed
    unit = 1 if date else _time_unit(clock)
    return Format(dialect, axes, indices, sensor, next(iter(units), None), time, date, unit, received, guessed)


def _require_one_sensor(columns: list[Column], chosen: Roles) -> None:
    """Rows of several sensors or axes, taken in turn, would read as one sensor at a multiple of the rate."""
    axis = columns[min(chosen.values(), default=-1)]
    for index, column in enumerate(columns):
        cells = [cell for cell, value in zip(column.cells, axis.cells, strict=True) if cell and value]
        changes = sum(a != b for a, b in pairwise(cells))
        in_turn = _SENSOR.match(_words(column.name)) or (column.kind == Kind.TEXT and changes > len(cells) / 2)
        if in_turn and changes > 3 and len(set(cells)) <= min(changes / 2, 9):  # more may count packets
            raise JudderError(f"column {index + 1} shows several sensors or axes in turn; keep one sensor's x,y,z")


def _words(name: str) -> str:
    """The name in lower case, with one space between its words. Chinese and Japanese have none beside an `x`."""
    word = "[a-z0-9]+" if name.isascii() else r"[\u3040-\u9fff]+|[^\W_\u3040-\u9fff]+"
    return " ".join(re.findall(word, name.lower().replace("°", " deg ")))


def _axis(column: Column) -> re.Match[str] | None:
    """The name's parts before, at and after its axis."""
    return _AXIS.fullmatch(_words(split_units(column.name)[0]))


def _sensors(columns: list[Column], time: int | None) -> dict[str, Roles]:
    """The axes of each sensor that may be an accelerometer."""
    sensors: dict[str, Roles] = {}
    for index, column in enumerate(columns):
        if index != time and (match := _axis(column)):
            sensor, axis = match[1] + match[3], match[2]
            if split_units(column.name)[1] or not _OTHER_SENSOR.search(sensor):
                is_again = axis in sensors.get(sensor, ())  # the same names twice are two sensors
                sensors.setdefault(sensor + " " * is_again, {})[axis] = index
    return sensors


def _accelerometer(sensors: dict[str, Roles], columns: list[Column], tally: Tally) -> str:
    names = {sensor: [columns[index].name for _, index in sorted(axes.items())] for sensor, axes in sensors.items()}

    def rank(sensor: str) -> tuple[bool, ...]:
        # The total acceleration is preferred to what is left when a phone has taken gravity out.
        is_acceleration = re.search(r"acc|\b(a|gf)\b", sensor) or any(split_units(name)[1] for name in names[sensor])
        return sensor == "gf", not re.search("lin|user|grav", sensor), bool(is_acceleration), len(names[sensor]) == 3

    best, *others = sorted(sensors, key=rank, reverse=True)
    if others:
        first, second = (repr(",".join(names[sensor]))[1:-1] for sensor in (best, others[0]))
        if rank(others[0]) == rank(best):
            raise JudderError(f"both {first} and {second} could be the axes; give --columns")
        tally.add(f"took {first} as the axes; --columns picks others, such as {second}")
    return best


def _by_position(columns: list[Column], numbers: list[int]) -> Roles:
    names = {index: _words(columns[index].name) for index in numbers}
    if any(names.values()) and numbers[1:]:
        clocks = [index for index, name in names.items() if _COUNTER.match(name) or _TIME.search(name)]
        numbers = [index for index in numbers if not (index in clocks and _rises(columns[index]))]
    hides_values = any(c.kind == Kind.TEXT and not c.name and _VALUE_IN_TEXT.search(c.cells[-1]) for c in columns)
    # ch1, ch2, ch3 say no more than no names at all.
    if len(numbers) <= 3 and len({re.sub(r"\d+", "", names[index]) for index in numbers}) == 1 and not hides_values:
        return {str(place): index for place, index in enumerate(numbers, 1)}
    remedy = "if each line is a window, put one sample on each" if numbers[30:] else "give --columns X,Y,Z"
    error = NoDataError if len(columns[0].cells) < 8 else JudderError
    raise error(f"cannot tell which of its columns ({_listed(columns)}) hold the acceleration; {remedy}")


def _find_time(columns: list[Column], taken: Roles, tally: Tally) -> int | None:
    """The finest named clock, or an unnamed first column that only rises, or else a terminal's timestamps."""
    clocks = [index for index, column in enumerate(columns) if index not in taken.values() and _is_clock(column)]
    stamps = [index for index in clocks if index == len(columns) - 1 and columns[index].name in _STAMP_NAMES]
    if named := [index for index in clocks if index not in stamps and columns[1:]]:
        return max(named, key=lambda i: (len({*columns[i].cells}), bool(_time_unit(columns[i])), columns[i].kind.value))
    first, *others = columns
    unnamed = not any(column.name for column in columns[:2]) and len(first.cells) >= 8 and 0 not in taken.values()
    if unnamed and others and _rises(first) and not any(map(_rises, others[:-1][:3])):
        tally.add("took column 1, which only rises, as the time")
        return 0
    return min(stamps, default=None)


def _is_clock(column: Column) -> bool:
    words = _words(column.name)
    if column.kind != Kind.NUMBER:  # 1:10 may be hours, minutes or a ratio
        return column.kind == Kind.MOMENT and any(re.search(r".:\d\d.|\d[ T]\d+:", cell) for cell in column.cells)
    if split_units(column.name)[1] or not _TIME.search(words) or re.search(r"delta|diff|\bdt\b|\bm+ s$", words):
        return words == "received"
    # A T may be a temperature, and DE_time a signal against time, which goes up and down alike.
    signs = _signs(column.cells)
    return bool(2 * abs(signs.sum()) >= abs(signs).sum()) if "time" in words else _rises(column)


def _signs(cells: list[str]) -> np.ndarray:
    numbers = (cell for cell in cells if re.fullmatch(r"-?\d+[.,]?\d*([eE][-+]?\d\d?)?", cell))
    return np.asarray(np.sign(np.diff([float(cell.replace(",", ".")) for cell in numbers])))


def _rises(column: Column) -> bool:
    signs = _signs(column.cells[:: len(column.cells) // 48 + 1])  # far enough apart for a coarse or jittery clock
    return bool(np.sum(signs < 0) <= len(signs) // 30 and np.sum(signs > 0) >= 0.8 * len(signs) > 0)


def _time_unit(column: Column) -> float | None:
    words = _words(column.name)
    return next((unit for unit, word in _TIME_UNITS.items() if re.search(rf"(\b|time|stamp)({word})\b", words)), None)


def _parse_option(option: Sequence[str], columns: list[Column]) -> Roles:
    """`a,b,c` or `x=a,z=c,time=t`. `time=none` gives -1."""
    items = [str(item).strip() for item in (option.split(",") if isinstance(option, str) else option)]
    roles, plain = {}, []
    for item in items:
        if match := re.fullmatch("(?i)([xyz]|time)=(.+)", item):
            roles[match[1].lower()] = -1 if item.lower() == "time=none" else _find_column(match[2], columns)
        else:
            plain.append(_find_column(item, columns))
    if plain[3:] or len({*plain, *roles.values()}) < len(items) or (plain and roles.keys() - {"time"}):
        raise JudderError("--columns takes one to three different columns, as A,B,C or as x=A,z=C,time=T")
    named = {match[2]: index for index in plain if (match := _axis(columns[index]))}
    in_order = dict(zip(AXES if plain[2:] else "12", plain, strict=False))
    return roles | (named if len(named) == len(plain) < 3 else in_order)


def _find_column(wanted: str, columns: list[Column]) -> int:
    for plain in (str, _words, lambda name: _words(split_units(name)[0].partition("(")[0])):
        if len(found := [index for index, c in enumerate(columns) if plain(c.name) == plain(wanted) != ""]) == 1:
            return found[0]
    if wanted.isdecimal() and 1 <= int(wanted[:9]) <= len(columns):
        return int(wanted) - 1
    raise JudderError(f"has no single column {quote(wanted)}; give --columns from {_listed(columns)}")


def _listed(columns: list[Column]) -> str:
    names = ", ".join(quote(column.name) for column in columns[:12]) + ", ..." * (len(columns) > 12)
    return names if columns[-1].name or columns[0].name else f"1 to {len(columns)}"
