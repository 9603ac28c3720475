import re
from pathlib import Path
from string import ascii_lowercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judder.board.protocol import Line, build, parse, typed
from judder.pipeline.verdicts import Verdict

values = st.text(st.characters(min_codepoint=32, max_codepoint=126, exclude_characters='"'), max_size=30)
fields = st.dictionaries(st.text(ascii_lowercase, min_size=1, max_size=8), values, max_size=6)


def test_the_examples_in_the_docs_parse():
    page = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text()
    lines = [parse(line.encode()) for line in re.findall(r"^\w.* \*[0-9a-f]{4}$", page, re.MULTILINE)]
    assert len(lines) > 5
    assert all(lines)
    [window] = [line for line in lines if line.word == "window"]
    expected = Verdict("fan", 4.602, 3.41872, True, True, "x 76-84 Hz up 9 dB", "running", "warning", 9.31, 4.2)
    assert typed(Verdict, window.fields, source="fan") == expected


@given(fields)
def test_a_built_line_parses_back(fields):
    assert parse(build("word", **fields)) == Line("word", fields)


@given(fields, st.data())
def test_a_flipped_bit_is_caught(fields, data):
    line = bytearray(build("word", **fields)[:-1])
    line[data.draw(st.integers(0, len(line) - 1))] ^= 1 << data.draw(st.integers(0, 7))
    assert parse(bytes(line)) is None


@given(st.binary(max_size=400))
def test_noise_is_no_line(noise):
    assert parse(noise) is None


@pytest.mark.parametrize("value", ['a" b="c', "two\nlines", "é"])
def test_a_value_cannot_break_out_of_its_field(value):
    with pytest.raises(ValueError, match="printable ASCII"):
        build("word", key=value)
