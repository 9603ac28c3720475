"""Lines of labelled values, such as `Accel X: 0.12 Y: 0.30 Z: 9.81`, as rows with a column for each label."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

from judder.reading.cells import RECEIVED, UNIT

DATE = r"(?:\d++[-/.]\d++[-/.]\d++[ T_])"
TIME = r"\d\d?:\d\d:\d\d(?:[.,:]\d+)?(?: ?[AP]M|Z|[-+]\d\d:?\d\d)?"
LABELLED = re.compile(r"(?i)\b([^\W\d][^\s:=,;]{0,40} *[:=]|(acc|gyr)\w*\b|[xyz] )[\s,;({[]*[-+]?\.?\d")
_NUMBER = r"(?:(?<![\d.^])[-+]|(?<![\w.^*+-]))(?:\d*\.)?\d+(?:[eE][-+]?\d+)?"  # but not the 2 of `x2` or `m/s^2`
VALUE = re.compile(rf"(?=[-+.\dn])({DATE}{TIME}|{_NUMBER}|\bnan\b)")  # looking ahead only saves time

_UNIT_AND_LABEL = re.compile(rf"(?is)(?:[\s(\[]*({UNIT})(?!\w|\s*[:=])[)\]]?)?(.*)")
_SENSOR = re.compile("(?i)acc|gyr|mag|rot|temp|therm")
_AXIS_LIST = re.compile(r"(?i)\b([xyz])\W?([xyz])\W?([xyz])\b")
_USUAL_COUNT = 3  # a line that recurs so often in the sample is part of what the sketch prints

Texts = tuple[str, ...]  # what stands before, between and after the values of a line
Field = tuple[str, str]  # a column's name and unit
Form = tuple[Field, ...]  # one for each value of a line

_STAMP: Field = (RECEIVED, "")


def labelled_rows(sample: Sequence[str], lines: Iterable[tuple[str, str]], has_stamps: bool) -> Iterator[str]:
    """As `captures.as_rows`, from lines that are split into timestamp and text.

    A sample that spans several lines is in the row of its last, and a line of a rare form becomes a comment.
    """
    counts = Counter(form for form, _ in map(_Splitter(sample).split, sample) if form)
    most = max(counts.values(), default=0)
    usual = [form for form, count in counts.items() if count >= min(_USUAL_COUNT, most)]
    needed = {field for form in usual if counts[form] >= 0.7 * most for field in form}  # in each sample
    fields = tuple(dict.fromkeys(chain(*usual)))
    columns = (*fields, _STAMP) if has_stamps else fields
    yield "sep=\t\r\n" + "".join("\t".join(names_or_units) + "\r\n" for names_or_units in zip(*columns, strict=True))

    splitter = _Splitter(sample)
    pending: dict[Field, str] = {}  # the values so far of a sample that spans lines
    for stamp, line in lines:
        form, values = splitter.split(line)
        if form not in usual:
            yield "# " + " ".join(line.split()) + "\n" if line and line not in splitter.headings else "\n"
        elif form == fields and not pending:  # most captures have a whole sample on each line
            yield "\t".join((*values, stamp) if has_stamps else values) + "\n"
        else:
            finished: dict[Field, str] = {}
            if needed.intersection(form, pending):  # a line of the last sample was lost
                finished, pending = pending, {}
            pending.update(zip((*form, _STAMP), (*values, stamp), strict=True))
            if needed <= pending.keys():
                finished, pending = pending, {}
            yield "\t".join([finished.get(column, "") for column in columns]) + "\n"


class _Splitter:
    """Splits lines into their form and their values. It keeps the last heading, such as `Gyroscope:`, in mind."""

    def __init__(self, sample: Sequence[str]) -> None:
        words = Counter(line for line in sample if _SENSOR.search(line) and not VALUE.search(line))
        self.headings = {line for line, count in words.items() if count >= _USUAL_COUNT}
        self._heading = ""
        # Matching a line against the commonest texts is three times as fast as searching it for values.
        common = Counter(_search(line)[0] for line in sample).most_common(4)
        self._patterns = [(texts, re.compile(r"(-?\d+(?:\.\d+)?)".join(map(re.escape, texts)))) for texts, _ in common]

    def split(self, line: str) -> tuple[Form, Sequence[str]]:
        if self.headings and line in self.headings:
            self._heading = line
        for texts, pattern in self._patterns:
            if match := pattern.fullmatch(line):
                return _form(texts, self._heading), match.groups()
        texts, values = _search(line)
        return _form(texts, self._heading), values


def _search(line: str) -> tuple[Texts, list[str]]:
    parts = VALUE.split(line[:5000])
    return tuple(parts[::2]), parts[1::2]


@lru_cache(256)
def _form(texts: Texts, heading: str) -> Form:
    """Each text after a value may start with that value's unit. The rest of it labels the next value."""
    after_values = [_UNIT_AND_LABEL.findall(text)[0] for text in texts[1:]]
    labels = _labels([texts[0], *(rest for _, rest in after_values)][:-1], heading)
    axes = (_AXIS_LIST.findall("".join(texts)) or ["xyz"])[0]  # as in `Acc Z,Y,X:`
    fields = []
    for index, (label, (unit, _)) in enumerate(zip(labels, after_values, strict=True)):
        sharing, earlier = labels.count(label), labels[:index].count(label)
        if sharing > 1:  # three values that share a label are its axes
            label = f"{label} {axes[earlier] if sharing == 3 else earlier + 1}"
        fields.append((label, unit))
    return tuple(fields)


def _labels(texts: list[str], sensor: str) -> list[str]:
    """From the text before each value. A value with no label shares the one before."""
    labels: list[str] = []
    for text in texts:
        label = " ".join(re.findall(r"\w[\w/^]*|\([\w/^°]+\)", _AXIS_LIST.sub("", text)))
        if axis := re.fullmatch(r"(?i)(.* )?([xyz]\d?)", label):
            sensor = axis[1] or sensor  # in `Gyro X: 1 Y: 2`, Y is the gyroscope's too
            label = f"{sensor.strip(': ')} {axis[2]}"
        labels.append(label.strip() or (labels[-1] if labels else sensor) or "value")
    return labels
