import gzip
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from datajoust.data.documents.files import Document, read_documents
from datajoust.data.text import Malformed
from datajoust.prepare.corpus import LONGEST, PASSAGE_BYTES, passages
from tests.support.texts import json_lines

TEXTS = ["One.\nTwo, \N{SNOWMAN}.", 'He said "three".']
LINES = json_lines(TEXTS, url=["a", "b"])


def parquet(**columns):
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


def zstd(content):
    return pa.compress(content, "zstd", asbytes=True)


def read(name, content, column=None):
    found = read_documents(name, io.BytesIO(content), column)
    return [one.text if isinstance(one, Document) else (one.rule, one.line) for one in found]


FORMS = {
    "a.jsonl": LINES,
    "windows.JSONL": b"\xef\xbb\xbf" + LINES.replace(b"\n", b"\r\n\r\n"),
    "other-key.ndjson": LINES.replace(b'"text"', b'"Content"'),
    "a.json.gz": gzip.compress(LINES),
    "unpacked-by-a-browser.jsonl.gz": LINES,
    "a.jsonl.zst": zstd(LINES),
    "two-frames.jsonl.zst": zstd(LINES[:20]) + zstd(LINES[20:]),
    "pzstd.jsonl.zst": b"\x50\x2a\x4d\x18\x04\0\0\0size" + zstd(LINES),
    "two-keys.jsonl": LINES.replace(b'"text"', b'"content"', 1),
    "far-dates.parquet": parquet(text=TEXTS, seen=pa.array([0, 2**60], pa.timestamp("us"))),
    "a.parquet": parquet(url=["a", "b"], text=TEXTS),
    "a.csv": 'A title\nurl;text\na;"One.\nTwo, \N{SNOWMAN}."\nb;"He said ""three""."\n'.encode(),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_documents(name):
    assert read(name, FORMS[name]) == TEXTS


@pytest.mark.parametrize("name", ["a.json.gz", "a.jsonl.zst", "a.parquet"])
def test_a_file_that_is_cut_short_is_refused(name):
    with pytest.raises(Malformed, match="damaged or cut short"):
        read(name, FORMS[name][:-6])


def test_each_unusable_line_is_named_and_the_rest_are_read():
    lines = [b'{"text": " "}', b"{", b"[1]", b'{"text": 5}', b'{"text": "\\ud800"}', b'{"text": "\xe9"}', b"{}"]
    rules = ["empty-document", "syntax", "syntax", "not-text", "encoding", "encoding", "header"]
    assert read("a.jsonl", b"\n".join([*lines, LINES])) == [*zip(rules, range(1, 8), strict=True), *TEXTS]


def test_the_column_of_text_is_never_guessed():
    with pytest.raises(Malformed, match='no column "text" among review, url'):
        read("a.jsonl", content := LINES.replace(b'"text"', b'"review"'))
    assert read("a.jsonl", content, "review") == TEXTS
    with pytest.raises(Malformed, match="not JSON Lines"):
        read("a.json", b'[{"text": "One."}]')


def test_a_text_file_is_one_document_or_says_why_not():
    assert read("a.txt", b"\xef\xbb\xbf\r\n  One.\r\nTwo.\r\n") == ["  One.\nTwo."]
    assert read("a.txt.gz", gzip.compress(b"One.")) == ["One."]
    assert read("a.txt", b"") == [("empty-document", None)]
    assert read("a.txt", b"One.\ncaf\xe9") == [("encoding", None)]


def test_a_huge_line_is_read_in_pieces_that_end_between_characters():
    pieces = read("a.txt", (text := "\N{SNOWMAN}" * 800_000).encode())
    assert len(pieces) == 2
    assert "".join(pieces) == text


@pytest.mark.parametrize("unit", ["A few words.\n\n", "word ", "\N{SNOWMAN}"])
def test_only_a_long_document_is_cut_and_it_loses_no_word(unit):
    assert list(passages(b"a " * (LONGEST // 2))) == [b"a " * (LONGEST // 2)]
    parts = [part.decode() for part in passages((unit * LONGEST).encode())]
    assert max(len(part.encode()) for part in parts) <= 2 * PASSAGE_BYTES
    assert (" " if unit.isascii() else "").join(parts).split() == (unit * LONGEST).split()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (LINES.decode().encode("utf-16"), "may be UTF-16"),
        (bytes(12) + gzip.compress(LINES)[12:], "or damaged"),
        (b"\x28\xb5\x2f\xfd\x00\xa8\x01\0\0", "without --long"),  # an empty frame, with a window of 2 GB
    ],
)
def test_a_file_that_cannot_be_read_at_all_is_named_once_with_the_cause(content, cause):
    with pytest.raises(Malformed, match=cause):
        read("a.jsonl", content)
