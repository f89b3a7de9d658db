"""A Parquet file, read a column at a time. A damaged one raises `pyarrow.ArrowException` or `OSError`."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from datajoust.data.labels import SEPARATOR


def is_parquet(name: str) -> bool:
    return name.casefold().endswith((".parquet", ".pq", ".parq"))


class ParquetTable:
    def __init__(self, path: Path) -> None:
        with pq.ParquetFile(path) as file:
            self.path, self.schema, self.count = path, file.schema_arrow, file.metadata.num_rows
        self.headings: list[str] = self.schema.names

    def type_of(self, heading: str) -> pa.DataType:
        return self.schema.types[self.headings.index(heading)]

    def is_plain(self, heading: str) -> bool:
        """Whether its cells can be written as text."""
        return not pa.types.is_nested(stored := self.type_of(heading)) and "binary" not in str(stored)

    def column(self, heading: str) -> pa.ChunkedArray:
        with pq.ParquetFile(self.path) as file:
            return file.read([heading], use_threads=False).column(0)

    def strings(self, heading: str) -> pa.ChunkedArray:
        """A list's items are joined, as `a|b`."""
        column = self.column(heading)
        if isinstance(column.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
            column = pc.binary_join(column.cast(pa.list_(pa.string())), SEPARATOR)
        return column.cast(pa.string()).fill_null("")

    def batches(self, heading: str, size: int) -> Iterator[pa.Array]:
        """For a column that is too large to hold."""
        with pq.ParquetFile(self.path, pre_buffer=False, buffer_size=2**20) as file:
            yield from (batch.column(0) for batch in file.iter_batches(size, columns=[heading], use_threads=False))
