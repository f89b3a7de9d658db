"""A large table as programs write it, read by PyArrow and not line by line."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from datajoust.data.tables.delimited import MAX_CELLS, TextTable

_WORTHWHILE_FROM = 2**14  # characters
_NOT_PLAIN = ('"', "\t", ", ", " ,", "\n ", " \n")


def plain_columns(text: str, table: TextTable, positions: Mapping[str, int]) -> dict[str, pa.ChunkedArray] | None:
    """The same cells as `table.body()` has in these columns. None if the text has any quirk, which that must judge."""
    header = table.header
    if len(text) < _WORTHWHILE_FROM or not header or header.number != 1 or table.separator != ",":
        return None
    if (
        not text.isascii()
        or text.endswith(" ")
        or text.count(",") > MAX_CELLS
        or any(one in text for one in _NOT_PLAIN)
    ):
        return None
    names = [str(position) for position in range(len(header.cells))]
    wanted = {names[position]: pa.string() for position in (0, *positions.values())}
    try:
        found = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=1, use_threads=False),
            convert_options=pyarrow.csv.ConvertOptions(column_types=wanted, include_columns=list(wanted)),
        )
    except pa.ArrowInvalid:  # a line of another length
        return None
    # These may begin a line of empty cells, or the header again.
    if pc.any(pc.is_in(pc.ascii_lower(found["0"]), pa.array(["", header.cells[0].lower()]))).as_py():
        return None
    return {name: found[names[position]] for name, position in positions.items()}
