"""Numbers as people write them: decimal commas, grouped thousands, typographic signs, a unit after each."""

import re

import polars as pl

MISSING_WORDS = ("", "-", "--", "?", "na", "n/a", "nan", "-nan", "null", "none", "inf", "-inf", "infinity", "ovf")
_SPREADSHEET_ERROR = r"^#[a-z/0]+[!?]?$"
_UNIT = r"\s*(%|[°\ufffd][CF]?|[€$£])$"
_NUMERAL = re.compile(
    r"[-+\u2212(]?[€$£]?(\d+|\d{1,3}([ '\u00a0\u202f]\d{3})+|\d{1,3}([.,]\d{3})+|(?=[.,]\d))([.,]\d*)?([eE][-+]?\d+)?"
    rf"[-)]?($|{_UNIT})"
)

# 1,234 and 1.234 could be either; these could not.
SURE_DECIMAL_COMMA = r"(^|[^\d.,])(0|\d{4,})?,\d+($|[^\d.,])|,(\d{1,2}|\d{4,})($|[^\d.,])|\d\.\d{3}[.,]\d"
SURE_DECIMAL_POINT = r"(^|[^\d.,])(0|\d{4,})?\.\d+($|[^\d.,])|\.(\d{1,2}|\d{4,})($|[^\d.,])|\d,\d{3}[.,]\d"


def is_number(cell: str) -> bool:
    return _NUMERAL.match(cell) is not None


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING_WORDS or re.match(_SPREADSHEET_ERROR, cell.lower()) is not None


def are_missing(cells: pl.Series) -> pl.Series:
    words = cells.fill_null("").str.strip_chars().str.to_lowercase()
    return words.is_in(MISSING_WORDS) | words.str.contains(_SPREADSHEET_ERROR)


def to_numbers(cells: pl.Series, decimal_comma: bool) -> pl.Series:
    """The cells as floats, null where they hold none. `decimal_comma` settles a column that does not settle itself."""
    if not (decimal_comma and cells.str.contains(".", literal=True).any()):
        plain = cells.str.replace(",", ".", literal=True) if decimal_comma else cells
        numbers = plain.cast(pl.Float64, strict=False)
        if (odd := cells.filter(numbers.is_null())).str.contains(r"^ +-?\d").any():
            numbers = plain.str.strip_chars().cast(pl.Float64, strict=False)
            odd = cells.filter(numbers.is_null())
        if not odd.str.contains(r"\d").any():
            return numbers
    comma, point = (int(cells.str.contains(sure).sum()) for sure in (SURE_DECIMAL_COMMA, SURE_DECIMAL_POINT))
    group = "." if comma > point or (comma == point and decimal_comma) else ","

    text = cells.str.normalize("NFKC").str.strip_chars().str.replace(_UNIT, "").str.replace("\u2212", "-")
    text = text.str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}").str.replace(r"^(-?)[€$£]", "${1}")
    grouped = text.str.contains(rf"^[-+]?[1-9]\d{{0,2}}([{group} ']\d{{3}})+([.,]\d*)?$").fill_null(False)
    text = text.str.replace_all(f"[{group} ']", "").zip_with(grouped, text)
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
