"""Finding the accelerometer's axes among a recording's columns."""

import re
from itertools import pairwise

from judder.errors import JudderError
from judder.reading.cells import Column, Kind
from judder.reading.column_names import Roles, listed, sensor_and_axis, unnamed_axes, words_in
from judder.reading.notes import NoDataError, Tally
from judder.reading.time_column import counts_rows
from judder.reading.units import split_units

G_FORCE = "gf"  # as in Physics Toolbox's gFx, which is in g and includes gravity

_OTHER_SENSOR = re.compile(r"gyr|mag|rot|ang|vel|pos|disp|grav|orient|quat|rad|deg|dps|tilt|bias|psd|[uμ]t\b|^g$")
_SENSOR_ID = re.compile(r"(id|axis|sensor|device|node|mote|board|channel|imu)( ?(id|name|no|number|type))?$")
_VALUE_IN_TEXT = re.compile(r"\d\.\d|\W-?\d+$")


def named_sensors(columns: list[Column], time: int | None) -> dict[str, Roles]:
    """The axes of each sensor that may be an accelerometer, by what their names share."""
    sensors: dict[str, Roles] = {}
    for index, column in enumerate(columns):
        if index == time or not (found := sensor_and_axis(column.name)):
            continue
        sensor, axis = found
        if split_units(column.name)[1] or not _OTHER_SENSOR.search(sensor):
            if axis in sensors.get(sensor, ()):
                sensor += " "  # the same names twice are two sensors
            sensors.setdefault(sensor, {})[axis] = index
    return sensors


def choose_accelerometer(sensors: dict[str, Roles], columns: list[Column], tally: Tally) -> str:
    names = {sensor: [columns[index].name for _, index in sorted(axes.items())] for sensor, axes in sensors.items()}

    def rank(sensor: str) -> tuple[bool, ...]:
        has_gravity = not re.search("lin|user|grav", sensor)  # a phone also logs what is left without it
        is_acceleration = re.search(r"acc|\b(a|gf)\b", sensor) or any(split_units(name)[1] for name in names[sensor])
        return sensor == G_FORCE, has_gravity, bool(is_acceleration), len(names[sensor]) == 3

    best, *others = sorted(sensors, key=rank, reverse=True)
    if others:
        first, second = (repr(",".join(names[sensor]))[1:-1] for sensor in (best, others[0]))
        if rank(others[0]) == rank(best):
            raise JudderError(f"both {first} and {second} could be the axes; give --columns")
        tally.add(f"took {first} as the axes; --columns picks others, such as {second}")
    return best


def axes_by_position(columns: list[Column], numeric: list[int]) -> Roles:
    """Up to three of the `numeric` columns, if their names say nothing: ch1, ch2 and ch3 are as good as none."""
    names = {index: words_in(columns[index].name) for index in numeric}
    if any(names.values()) and len(numeric) > 1:
        numeric = [index for index in numeric if not counts_rows(columns[index])]
    are_alike = len({re.sub(r"\d+", "", names[index]) for index in numeric}) == 1
    if len(numeric) <= 3 and are_alike and not any(map(_may_hide_an_axis, columns)):
        return unnamed_axes(numeric)
    remedy = "if each line is a window, put one sample on each" if len(numeric) > 30 else "give --columns X,Y,Z"
    error = NoDataError if len(columns[0].cells) < 8 else JudderError
    raise error(f"cannot tell which of its columns ({listed(columns)}) hold the acceleration; {remedy}")


def _may_hide_an_axis(column: Column) -> bool:
    """As in `<5000>0.12`, where a value is joined to something else."""
    return column.kind == Kind.TEXT and not column.name and bool(_VALUE_IN_TEXT.search(column.cells[-1]))


def require_one_sensor(columns: list[Column], axes: Roles) -> None:
    """Rows of several sensors or axes, taken in turn, would read as one sensor at a multiple of the rate."""
    values = columns[min(axes.values(), default=-1)].cells
    for number, column in enumerate(columns, 1):
        cells = [cell for cell, value in zip(column.cells, values, strict=True) if cell and value]
        changes = sum(before != after for before, after in pairwise(cells))
        is_tag = _SENSOR_ID.match(words_in(column.name)) or (column.kind == Kind.TEXT and changes > len(cells) / 2)
        if is_tag and changes > 3 and len(set(cells)) <= min(changes / 2, 9):  # more values may count packets
            raise JudderError(f"column {number} shows several sensors or axes in turn; keep one sensor's x,y,z")
