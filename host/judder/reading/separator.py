"""Finding the character that separates a file's cells."""

import re

from judder.errors import JudderError
from judder.reading.cells import NUMERAL, TYPED, Kind, kind_of, split
from judder.reading.notes import quote

ONE_COLUMN = "\x1f"  # a separator that no line holds

_SPELLED_OUT = {"tab": "\t", "\\t": "\t", "space": " "}
_NAMES = re.compile(r"[^\W\d][^,;\t]*(?:(?P<separator>[,;\t]) ?[^\W\d][^,;\t]*)+")


def find_separator(option: str | None, lines: list[str], sample: list[str]) -> str:
    """`option` is --separator, `lines` are the top of the file, and `sample` is a few of them that hold data."""
    if option:
        return _checked(_SPELLED_OUT.get(option, option))
    best = _best_for_values(sample)
    first_numbers = next((place for place, line in enumerate(lines) if re.match(NUMERAL, line)), 0)
    header = _NAMES.fullmatch(lines[first_numbers - 1]) if first_numbers else None
    if header and best in (ONE_COLUMN, header["separator"]):
        return header["separator"]
    if best == "," and _is_decimal_mark(lines, first_numbers, sample):
        return ONE_COLUMN
    return best


def _checked(separator: str) -> str:
    if not re.fullmatch(r'(?![\w".+-])[\t -~]', separator):
        raise JudderError(f"cannot use --separator {quote(separator)}; give one character, tab or space")
    return separator


def _best_for_values(sample: list[str]) -> str:
    """The separator that leaves the most characters in cells that are numbers or dates."""
    scores: dict[str, int] = {}
    for separator in "\t;|, ":
        cells = [cell for line in sample for cell in split(line, separator)[:50]]
        values = [cell for cell in cells if kind_of(cell) in TYPED]
        if len(cells) <= 1.25 * len(sample):
            continue
        if separator == " ":  # spaces are common inside text and dates, so they need more proof
            share_needed = 0.95 if scores else 0.55
            if len(values) <= share_needed * len(cells) or kind_of(sample[-1]) == Kind.MOMENT:
                continue
        scores[separator] = sum(map(len, values))
    return max(scores, key=scores.__getitem__, default=ONE_COLUMN)


def _is_decimal_mark(lines: list[str], first_numbers: int, sample: list[str]) -> bool:
    """Whether lines such as `-22,1016` hold one number, and not two integers. Raises an error if nothing shows it."""
    pairs = re.findall(r"(?m)^(-?\d+),(\d+(?:[eE][-+]?\d+)?)$", "\n".join(lines))
    lines_with_commas = sum("," in line for line in lines[first_numbers:])
    if len(pairs) <= 0.9 * lines_with_commas or ",-" in "".join(sample):
        return False
    has_lone_integers = sum(line.lstrip("-").isdecimal() for line in sample) > len(sample) / 25
    if has_lone_integers or any(left == "-0" or re.search(r"^0\d|[eE]", right) for left, right in pairs):
        return True
    are_varied = len(pairs) >= 50 and len({left for left, _ in pairs}) >= 10
    if are_varied and all(len(right) > 1 for _, right in pairs):
        return False  # were these fractions, a tenth of them would start with 0
    raise JudderError(f"the comma in {quote(sample[-1])} may be a decimal mark; if so give --separator ';', else ','")
