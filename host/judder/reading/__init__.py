"""The one reader for recordings and tables."""

from judder.reading.recordings import read, read_all, stream
from judder.reading.tables import read_table, read_table_text
from judder.reading.types import Layout, Recording, Segment

__all__ = ["Layout", "Recording", "Segment", "read", "read_all", "read_table", "read_table_text", "stream"]
