"""Columns by name: the words in a name, and the --columns option."""

import re
from collections.abc import Sequence

from judder.errors import JudderError
from judder.reading.cells import Column
from judder.reading.notes import quote
from judder.reading.types import AXES
from judder.reading.units import split_units

Roles = dict[str, int]  # a column's index for each axis; "1", "2" and "3" stand for axes with no name
NO_TIME = -1  # the index for `time=none`

_AXIS = re.compile(
    r"(?!x value$)"  # LabVIEW's time column
    r"(?P<before>.*?\b(?:ac?|gf?|lin|raw|axis|vib\w*|\w*acc\w*)?)"
    r"(?P<axis>[xyz])"
    r"(?P<after>(?:axis|acc\w*|a|g)?\d*\b.*)"
)


def words_in(name: str) -> str:
    """The name in lower case, with one space between its words. Chinese and Japanese have none beside an `x`."""
    word = "[a-z0-9]+" if name.isascii() else r"[\u3040-\u9fff]+|[^\W_\u3040-\u9fff]+"
    return " ".join(re.findall(word, name.lower().replace("°", " deg ")))


def sensor_and_axis(name: str) -> tuple[str, str] | None:
    """`AccX (g)` gives `acc` and `x`. None if the name has no axis."""
    match = _AXIS.fullmatch(words_in(split_units(name)[0]))
    return (match["before"] + match["after"], match["axis"]) if match else None


def parse_option(option: str | Sequence[str], columns: list[Column]) -> Roles:
    """The roles that --columns gives, as `a,b,c` or `x=a,z=c,time=t`."""
    items = [str(item).strip() for item in (option.split(",") if isinstance(option, str) else option)]
    roles, without_role = {}, []
    for item in items:
        if item.lower() == "time=none":
            roles["time"] = NO_TIME
        elif match := re.fullmatch("(?i)([xyz]|time)=(.+)", item):
            roles[match[1].lower()] = _find_column(match[2], columns)
        else:
            without_role.append(_find_column(item, columns))
    are_different = len({*without_role, *roles.values()}) == len(items)
    mixes_forms = without_role and roles.keys() - {"time"}
    if len(without_role) > 3 or not are_different or mixes_forms:
        raise JudderError("--columns takes one to three different columns, as A,B,C or as x=A,z=C,time=T")
    return roles | _axes_of(without_role, columns)


def _axes_of(indices: list[int], columns: list[Column]) -> Roles:
    """Three columns are x, y and z in order. Fewer keep the axes in their names, if each has one of its own."""
    if len(indices) == 3:
        return dict(zip(AXES, indices, strict=True))
    named = {found[1]: index for index in indices if (found := sensor_and_axis(columns[index].name))}
    return named if len(named) == len(indices) else unnamed_axes(indices)


def unnamed_axes(indices: list[int]) -> Roles:
    return {str(number): index for number, index in enumerate(indices, 1)}


def _find_column(wanted: str, columns: list[Column]) -> int:
    """By its exact name, else by its words, else by those without the unit, else by its number."""
    for simplified in (str, words_in, _words_without_unit):
        found = [index for index, column in enumerate(columns) if simplified(column.name) == simplified(wanted)]
        if len(found) == 1 and simplified(wanted):
            return found[0]
    if wanted.isdecimal() and 1 <= int(wanted[:9]) <= len(columns):
        return int(wanted) - 1
    raise JudderError(f"has no single column {quote(wanted)}; give --columns from {listed(columns)}")


def _words_without_unit(name: str) -> str:
    return words_in(split_units(name)[0].partition("(")[0])


def listed(columns: list[Column]) -> str:
    """For a message."""
    if not (columns[0].name or columns[-1].name):
        return f"1 to {len(columns)}"
    return ", ".join(quote(column.name) for column in columns[:12]) + (", ..." if len(columns) > 12 else "")
