"""The one reader for recordings and tables. Each step has its own modules.

1. A source becomes delimited text: `folders`, `sources`, `converters`, and for serial captures `captures` and `labels`.
2. The top of the text gives its `dialect`, through `separator` and `header`. `cells` and `dates` then parse it.
3. For a table, `tables` keeps the rows of readings, and `column_types` gives each column its type.
4. For a recording, `columns` picks the `axes` and the `time_column`, `chunks` and `blocks` give their numbers, `units`
   scales them to g, and `clock` cuts them into segments by what `timing` and `rates` find. `recordings` joins these.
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
