"""Documents in text files, JSON Lines, CSV and Parquet. Files may be compressed, and are read a piece at a time."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from datajoust.core.errors import listed, printable, quoted
from datajoust.data.tables.columns import read_table
from datajoust.data.tables.delimited import find_heading
from datajoust.data.tables.parquet import is_parquet
from datajoust.data.text import Malformed, decode

TEXT_COLUMNS = ("text", "content", "document", "body", "raw_content", "sentence")
MAX_RECORD_BYTES = 2**26  # of a line of JSON, and of a whole CSV file
_BLOCK_BYTES = 2**20
_PARQUET_ROWS = 256
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
_ZSTD_SKIPPABLE = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")  # `pzstd` begins with such a frame.
_COMPRESSED = re.compile(r"(?i)\.(gz|zstd?)$")
_ABOUT_THE_DATA = re.compile(r"(?i)(^|/)((readme|licen[cs]e|copying)(\.\w+)?|dataset_(infos?|dict)\.json)$")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class Document:
    text: str
    line: int | None = None  # or its row, in Parquet
    cells: Mapping[str, Any] = field(default_factory=dict)  # the record's other columns

    def cell(self, name: str) -> Any:
        """None where there is no such column. `meta.url` is the `url` within `meta`."""
        if (position := find_heading(list(self.cells), [name], self.line)) is not None:
            return list(self.cells.values())[position]
        outer, _, inner = name.partition(".")
        within = self.cells.get(outer)
        return Document("", self.line, within).cell(inner) if inner and isinstance(within, dict) else None


def describes_data(name: str) -> bool:
    """Whether this is a README or the like, and holds no document."""
    return bool(_ABOUT_THE_DATA.search(name))


def place_in(name: str, line: int | None) -> str:
    return printable(f"{name}, {'row' if is_parquet(name) else 'line'} {line}" if line else name, 4096)


def uncompressed_name(name: str) -> str:
    return _COMPRESSED.sub("", name)


def holds_records(name: str) -> bool:
    """Any other file is one document."""
    return is_parquet(name) or uncompressed_name(name).casefold().endswith(
        (".jsonl", ".ndjson", ".json", ".csv", ".tsv")
    )


def read_documents(name: str, file: IO[bytes], column: str | None = None) -> Iterator[Document | Malformed]:
    """Each document, or why it is unusable. Raises `Malformed` where the rest of the file cannot be read.

    `column` holds a record's text. A text file of more than a megabyte comes in several pieces.
    """
    columns, plain_name = [column] if column else TEXT_COLUMNS, uncompressed_name(name).casefold()
    try:
        if is_parquet(name):
            yield from _from_records(_parquet_records(file), columns)
            return
        with _unpacked(file) as plain:
            if plain_name.endswith((".csv", ".tsv")):
                yield from _from_records(_table_records(plain, columns), columns)
            else:
                yield from _from_records(_json_records(plain), columns) if holds_records(name) else _from_text(plain)
    except (pa.ArrowException, OSError, EOFError, zlib.error, UnicodeError, OverflowError) as error:
        if "too much memory" in str(error):
            raise Malformed("file-type", "zstd's window is too long; compress it again without --long") from None
        raise Malformed("damaged-file", f"this file is damaged or cut short: {printable(str(error))}") from None


def _unpacked(file: IO[bytes]) -> io.BufferedReader:
    """By its content, since browsers unpack a download and leave its name."""
    opening = file.read(len(_ZSTD))
    file.seek(0)
    stream: Any = file
    if opening.startswith(_GZIP):
        stream = gzip.GzipFile(fileobj=file)
    elif opening == _ZSTD or _ZSTD_SKIPPABLE.match(opening):
        stream = pa.CompressedInputStream(file, "zstd")
    return io.BufferedReader(stream)


def _document(text: str, line: int | None, cells: Mapping[str, Any]) -> Document | Malformed:
    if not text or text.isspace():
        return Malformed("empty-document", "the document is empty", line)
    if _NOT_TEXT.search(text):
        return Malformed("encoding", "the document holds a NUL or half of a surrogate pair, so it is not text", line)
    return Document(text.lstrip("\n").rstrip(), line, cells)


def _from_text(file: io.BufferedReader) -> Iterator[Document | Malformed]:
    line = 1
    for piece in count():
        block = file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES)
        for _ in range(3):  # A line that is longer still must not end within a character.
            block += file.read(1) if b"\x80" <= file.peek(1)[:1] <= b"\xbf" else b""
        if piece and not block:
            return
        try:
            yield _document(decode(block), line if piece else None, {})
        except Malformed as fault:
            cause, place = str(fault).partition(";")[0], line - 1 + (fault.line or 1)
            if not piece:  # It is likely another kind of file, so none of it is read.
                yield Malformed(fault.rule, f"on line {place}, {cause}")
                return
            yield Malformed(fault.rule, f"the megabyte from here: on line {place}, {cause}", line)
        line += block.count(b"\n")


Records = Iterator[tuple[int, dict[str, Any]] | Malformed]


def _from_records(records: Records, columns: Sequence[str]) -> Iterator[Document | Malformed]:
    usual, is_empty = "", True
    for record in records:
        is_empty = False
        if isinstance(record, Malformed):
            yield record
            continue
        line, cells = record
        if not (heading := usual) or heading not in cells:
            if (position := find_heading(list(cells), columns, line)) is None:
                fault = Malformed("header", f"there is no column {quoted(columns[0])} among {listed(cells)}", line)
                if not usual:
                    raise fault
                yield fault
                continue
            heading = list(cells)[position]
            usual = usual or heading
        if isinstance(text := cells.pop(heading), str | None):
            yield _document(text or "", line, cells)
        else:
            yield Malformed("not-text", f"{quoted(heading)} holds something other than text", line)
    if is_empty:
        yield Malformed("empty-document", "the file holds no document")


def _json_records(file: io.BufferedReader) -> Records:
    is_first, opening = True, file.peek(512)[:512]
    if b"\0" in opening and not opening.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b'{"'):
        raise Malformed("encoding", "this file is not UTF-8 text; it may be UTF-16, or damaged")
    for line, content in enumerate(iter(lambda: file.readline(MAX_RECORD_BYTES + 1), b""), 1):
        if not (bare := content.removeprefix(b"\xef\xbb\xbf").strip()):
            continue
        if is_first and (bare.startswith(b"[") or bare == b"{"):
            raise Malformed("file-type", "this is JSON, and not JSON Lines; write one object on each line", line)
        if len(content) > MAX_RECORD_BYTES:
            raise Malformed("too-large", f"a line is at most {MAX_RECORD_BYTES // 2**20} MB", line)
        is_first = False
        try:
            record = json.loads(bare.decode(), strict=False)
        except UnicodeDecodeError:
            yield Malformed("encoding", "this line is not UTF-8 text", line)
        except (ValueError, RecursionError):
            yield Malformed("syntax", "this line is not valid JSON", line)
        else:
            is_object = isinstance(record, dict)
            yield (line, record) if is_object else Malformed("syntax", 'expected an object: {"text": "..."}', line)


def _table_records(file: io.BufferedReader, columns: Sequence[str]) -> Records:
    if len(content := file.read(MAX_RECORD_BYTES + 1)) > MAX_RECORD_BYTES:
        raise Malformed("too-large", f"a CSV file is at most {MAX_RECORD_BYTES // 2**20} MB; use JSON Lines or Parquet")
    table = read_table(decode(content), columns, verbatim=True)
    for line, cells in zip(table.lines, zip(*table.columns, strict=True), strict=True):
        yield line, dict(zip(table.headings, cells, strict=True))


def _parquet_records(file: IO[bytes]) -> Records:
    with pq.ParquetFile(file, pre_buffer=False, buffer_size=_BLOCK_BYTES) as table:
        batches = table.iter_batches(_PARQUET_ROWS, use_threads=False)
        # As text, since Python cannot hold every date.
        plain = pa.schema(one.with_type(pa.string()) if _is_date(one.type) else one for one in table.schema_arrow)
        yield from enumerate((record for batch in batches for record in batch.cast(plain).to_pylist()), 1)


def _is_date(kind: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))
