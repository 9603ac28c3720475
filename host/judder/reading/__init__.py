"""The one reader for recordings and tables.

`sources` and `captures` give delimited text, `dialect` finds its separator and header, and `cells` cuts it up.
`tables` types the cells. For a recording, `columns` picks the axes, `blocks` marks damaged rows, `units` scales the
rest to g, and `clock` cuts them into segments by what `timing` finds.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from judder.reading.types import Layout, ReadOptions, Recording, Segment, Source, Summary

if TYPE_CHECKING:
    from judder.reading.recordings import read, read_all, stream, summarise
    from judder.reading.tables import read_table, read_table_text
else:

    def __getattr__(name):
        """The functions are imported on first use, since polars is slow to import and many callers need only types."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{'tables' if 'table' in name else 'recordings'}"), name)


__all__ = ["Layout", "ReadOptions", "Recording", "Segment", "Source", "Summary"]
__all__ += ["read", "read_all", "read_table", "read_table_text", "stream", "summarise"]
