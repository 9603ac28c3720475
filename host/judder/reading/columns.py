"""Which columns of a recording hold the axes and the time."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from judder.errors import JudderError
from judder.reading.cells import Kind
from judder.reading.dialect import Head
from judder.reading.notes import Tally, quote
from judder.reading.numerals import is_number
from judder.reading.types import AXES
from judder.reading.units import split_units

_AXIS_WORD = re.compile(r"(ac?|gf|g|lin|raw|axis|vib\w*|\w*acc\w*)?([xyz])(axis|acc\w*|a|g)?\d*$")
_OTHER_SENSOR = re.compile(r"gyr|mag|rot|ang|vel|pos|disp|grav|orient|quat|rad|deg|dps|tilt|bias|[uµ]t\b|^g *$")
_TIME = re.compile(
    r"time|date|stamp|elapsed|epoch|zeit|temps|tiempo|\b(t|ts|[munµ]?s|[mu]?secs?|(milli|micro|nano)?seconds?|millis|micros)\b"
)
_COUNTER = re.compile(r"(|unnamed 0|i|n|no|nr|id|idx|index|row|count|counter|seq|sample( ?(no|number|index|id))?)$")
_SENSOR = re.compile(r"id$|(sensor|device|node|mote|board)( ?(id|name|no|number|type))?$")
_TICKS = {
    1e-9: r"ns|nanos(econds?)?",
    1e-6: r"[uµμ]s(ecs?)?|micros(econds?)?",
    1e-3: r"ms(ecs?)?|millis(econds?)?",
    1.0: r"s|secs?|seconds?",
    60.0: r"mins?|minutes?",
    3600.0: r"h|hrs?|hours?",
}


class Columns(NamedTuple):
    """Columns are counted from 0."""

    axes: tuple[str, ...]
    indices: tuple[int, ...]  # the axes' columns, then any others of the three, since gravity needs all three
    units: str | None
    time: int | None
    time_is_text: bool
    tick: float | None  # seconds in a unit of the time column, where the file says


def choose_columns(
    head: Head, option: str | Sequence[str] | None, model_axes: tuple[str, ...] | None, file: str, tally: Tally
) -> Columns:
    names = [
        f"{name} ({unit.strip('()[]')})" if unit.strip("-") else name
        for name, unit in zip(head.names or [""] * head.dialect.width, head.units, strict=True)
    ]
    names = [normalize("NFKC", name[:200]) for name in names]  # the cut keeps the patterns quick
    asked = _parse_option(option, head, file) if option else {}
    time = asked.pop("time") if "time" in asked else _find_time(head, names, set(asked.values()), tally)
    families = _families(names, time)
    if asked:
        chosen = {axis: index for axis, index in asked.items() if index is not None}
    else:
        chosen = _by_name(families, names, file, tally) or _by_position(head, names, time, file)
    if "1" in chosen:  # no names to go by
        axes = model_axes if model_axes and len(model_axes) == len(chosen) else AXES
        chosen = dict(zip(axes, chosen.values(), strict=False))

    axes = model_axes or tuple(sorted(chosen))
    if not set(axes) <= set(chosen):
        raise JudderError(
            f"{file}: has the axes {','.join(sorted(chosen))}, but the model needs {','.join(axes)}; "
            "record those, or say which columns hold them with --columns"
        )
    if len(axes) < len(chosen):
        tally.add(f"took only {','.join(axes)}, as the model does")
    picked = [chosen[axis] for axis in axes]
    numbers = [index for index, kind in enumerate(head.kinds) if kind == Kind.NUMBER and index != time]
    triples = [[*family.values()] for family in (chosen, *families.values())] + [numbers] * (not head.names)
    triple = next((group for group in triples if len(group) == 3 and {*picked} <= {*group} <= {*numbers}), picked)
    indices = (*picked, *(index for index in triple if index not in picked))

    units = {"g" if re.match(r"(?i)gf[xyz]$", names[index]) else split_units(names[index])[1] for index in picked}
    if len(units - {None}) > 1:
        raise JudderError(f"{file}: its axes are in different units; pick columns in the same units with --columns")
    _require_one_sensor(head, picked, file)
    is_text = time is not None and head.kinds[time] == Kind.MOMENT
    tick = 1.0 if is_text or time is None else _tick(names[time])
    return Columns(axes, indices, next(iter(units - {None}), None), time, is_text, tick)


def _require_one_sensor(head: Head, axes: list[int], file: str) -> None:
    """Rows of several sensors, taken in turn, would read as one sensor at a multiple of the rate."""
    rows = [row for row in head.sample if all(is_number(row[index]) for index in axes)]
    for index, name in enumerate(head.names or ()):
        if index not in axes and _SENSOR.match(_words(name)):
            cells = [row[index] for row in rows]
            if len(set(cells)) <= min(sum(a != b for a, b in pairwise(cells)) / 2, 8):  # more may be a packet counter
                raise JudderError(
                    f"{file}: column {quote(name)} shows rows of several sensors; give each a file of its own"
                )


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.lower()))


def _axis(name: str) -> tuple[str, str] | None:
    """The axis that a name stands for, and the name without it, which its two siblings share."""
    words = _words(split_units(name)[0]).split()
    for place, word in enumerate(words):
        if match := _AXIS_WORD.match(word):
            rest = word[: match.start(2)] + word[match.end(2) :]
            return match[2], " ".join([*words[:place], rest, *words[place + 1 :]])
    return None


def _families(names: list[str], time: int | None) -> dict[str, dict[str, int]]:
    families: dict[str, dict[str, int]] = defaultdict(dict)
    for index, name in enumerate(names):
        if index != time and (found := _axis(name)):
            axis, family = found
            if _OTHER_SENSOR.search(family) and not split_units(name)[1]:
                continue
            while axis in families[family]:  # the same names twice are two sensors
                family += " "
            families[family][axis] = index
    return families


def _by_name(families: dict[str, dict[str, int]], names: list[str], file: str, tally: Tally) -> dict[str, int]:
    def rank(family: str) -> tuple[bool, bool, bool, bool]:
        # The whole acceleration is preferred to what is left when a phone has taken gravity out.
        with_units = any(split_units(names[index])[1] for index in families[family].values())
        is_acceleration = with_units or bool(re.search(r"acc|\b(a|gf)\b", family))
        return family == "gf", not re.search(r"lin|user|grav", family), is_acceleration, len(families[family]) == 3

    def spelled(family: str) -> str:
        return ",".join(quote(names[index])[1:-1] for _, index in sorted(families[family].items()))

    if not families:
        return {}
    best, *others = sorted(families, key=rank, reverse=True)
    if others and rank(others[0]) == rank(best):
        raise JudderError(f"{file}: both {spelled(best)} and {spelled(others[0])} could be the axes; give --columns")
    if others:
        tally.add(f"took {spelled(best)} as the axes; --columns picks others, such as {spelled(others[0])}")
    return families[best]


def _by_position(head: Head, names: list[str], time: int | None, file: str) -> dict[str, int]:
    numbers = [index for index, kind in enumerate(head.kinds) if kind == Kind.NUMBER and index != time]
    if head.names and len(numbers) > 1:
        numbers = [
            index
            for index in numbers
            if not (
                (_COUNTER.match(_words(names[index])) or _TIME.search(_words(names[index]))) and _rises(head, index)
            )
        ]
    # ch1, ch2, ch3 say no more than no names at all.
    numbered = len({re.sub(r"\d+", "", names[index]) for index in numbers}) == 1
    if 1 <= len(numbers) <= 3 and numbered:
        return {str(place): index for place, index in enumerate(numbers, 1)}
    raise JudderError(
        f"{file}: cannot tell which of its columns ({_listed(head)}) hold the acceleration; "
        "name them with --columns X,Y,Z, by name or number"
    )


def _find_time(head: Head, names: list[str], taken: set[int | None], tally: Tally) -> int | None:
    if sum(kind in (Kind.NUMBER, Kind.MOMENT) for kind in head.kinds) < 2:
        return None
    candidates = [
        index
        for index, kind in enumerate(head.kinds)
        if index not in taken
        and (
            any(":" in row[index] for row in head.sample)
            if kind == Kind.MOMENT
            else kind == Kind.NUMBER and _is_time_name(names[index], head, index)
        )
    ]
    if candidates:
        # The finest clock, and of those the one whose unit is known.
        return max(
            candidates,
            key=lambda index: (
                len({row[index] for row in head.sample}),
                head.kinds[index] == Kind.NUMBER and _tick(names[index]) is not None,
                head.kinds[index] == Kind.MOMENT,
            ),
        )
    numbers = [index for index, kind in enumerate(head.kinds) if kind == Kind.NUMBER]
    if head.names or 0 in taken or len(head.sample) < 8 or numbers[:1] != [0] or not _rises(head, 0):
        return None
    if any(_rises(head, index) for index in numbers[1:4]):
        return None
    tally.add("took column 1, which only rises, as the time")
    return 0


def _is_time_name(name: str, head: Head, index: int) -> bool:
    words = _words(name)
    if split_units(name)[1] or not _TIME.search(words) or re.search(r"delta|diff|\bdt\b|\bm+ s$", words):
        return False
    return "time" in words or _rises(head, index)  # a T may be a temperature


def _rises(head: Head, index: int) -> bool:
    cells = [row[index].replace(",", ".") for row in head.sample]
    steps = np.diff([float(cell) for cell in cells if re.fullmatch(r"[-+]?\d+\.?\d*([eE][-+]?\d+)?", cell)])
    return bool(np.sum(steps < 0) <= len(steps) // 30 and np.sum(steps > 0) >= 0.8 * len(steps) > 0)


def _tick(name: str) -> float | None:
    words = _words(name)
    return next((tick for tick, unit in _TICKS.items() if re.search(rf"(\b|time|stamp)({unit})\b", words)), None)


def _parse_option(option: str | Sequence[str], head: Head, file: str) -> dict[str, int | None]:
    """From `a,b,c` or `x=a,z=c,time=t` to columns by role. Roles "1", "2" and "3" stand for axes with no name."""
    items = [str(item).strip() for item in (option.split(",") if isinstance(option, str) else option)]
    roles: dict[str, int | None] = {}
    plain = []
    for item in items:
        role, _, column = item.partition("=")
        if column and role.lower() in (*AXES, "time"):
            roles[role.lower()] = None if item.lower() == "time=none" else _find_column(column, head, file)
        else:
            plain.append(_find_column(item, head, file))
    columns = [*plain, *roles.values()]
    if len(plain) > 3 or len(set(columns)) < len(items) or (plain and roles.keys() - {"time"}):
        raise JudderError(f"{file}: --columns takes one to three different columns, as A,B,C or as x=A,z=C,time=T")
    named = {found[0]: index for index in plain if head.names and (found := _axis(head.names[index]))}
    if len(named) == len(plain) < 3:
        return roles | named
    return roles | dict(zip(AXES if len(plain) == 3 else "12", plain, strict=False))


def _find_column(wanted: str, head: Head, file: str) -> int:
    names = head.names or []
    for plain in (str, _words, lambda name: _words(split_units(name)[0]), lambda name: _words(name.partition("(")[0])):
        matches = [index for index, name in enumerate(names) if plain(name) == plain(wanted) != ""]
        if len(matches) == 1:
            return matches[0]
    if wanted.isdecimal() and 1 <= int(wanted[:9]) <= head.dialect.width:
        return int(wanted) - 1
    raise JudderError(f"{file}: has no single column {quote(wanted)}; give --columns from {_listed(head)}")


def _listed(head: Head) -> str:
    if not head.names:
        return f"1 to {head.dialect.width}"
    return ", ".join(map(quote, head.names[:12])) + ", ..." * (len(head.names) > 12)
