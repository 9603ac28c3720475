"""Keeping a user's text from becoming a formula when a spreadsheet opens our CSV."""

import re

FORMULA_START = r"^([\t\r]|\s*[=+\-@])"


def as_text(cell: str) -> str:
    """A cell of text, behind an apostrophe if a spreadsheet would otherwise run it."""
    return f"'{cell}" if re.match(FORMULA_START, cell) else cell
