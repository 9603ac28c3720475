"""Which features tell recordings apart, and what is wrong with the recordings. `judder.reports` draws the result."""

from judder.exploring.explorer import explore
from judder.exploring.findings import Exploration

__all__ = ["Exploration", "explore"]
