"""Outliers in a table of readings."""

from judder.tables.results import Episode, Outliers
from judder.tables.search import outliers

__all__ = ["Episode", "Outliers", "outliers"]
