"""Text files, and the one way that a fault in a file's form is reported."""

import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath

from datajoust.core.errors import Problem, printable

MAX_LINES = 2_000_000  # above a full spreadsheet, whose empty rows are sometimes saved too
WORKBOOK = 'this is a spreadsheet workbook; save it as "CSV UTF-8"'
_FENCE = re.compile(r"(\s*+)```\w*+ *+(?=\n)")
_NOT_TEXT = {
    WORKBOOK: ".xlsx .xlsm .xlsb .xls .ods .numbers",
    "this is a formatted document; save it as plain text": ".docx .doc .odt .pages .pdf .rtf",
    "this is an archive; unpack it, and send the files that it holds": ".zip .gz .tgz .tar .xz .bz2 .7z .rar",
    "this is a binary data file; save it as text, such as CSV": ".parquet .feather .npy .npz .pkl .pickle .pt .h5",
}


def why_not_text(name: str) -> str | None:
    """Where a file's suffix says that it is no text: what it is, and what to do."""
    suffix = PurePosixPath(name).suffix.casefold()
    return next((cause for cause, suffixes in _NOT_TEXT.items() if suffix in suffixes.split()), None)


class Malformed(Exception):
    """A file cannot be read. The caller knows whose fault that is."""

    def __init__(self, rule: str, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.rule = rule
        self.line = line

    def in_file(self, name: str) -> Problem:
        if self.rule == "encoding" and (cause := why_not_text(name)):
            return Problem("file-type", cause, printable(name))
        return Problem(self.rule, str(self), printable(name), self.line)


@contextmanager
def faults_in(name: str, error: Callable[[Problem], Exception]) -> Iterator[None]:
    """Report a `Malformed` as this file's, with the exception that says whose fault it is."""
    try:
        yield
    except Malformed as fault:
        raise error(fault.in_file(name)) from None


def decode(content: bytes) -> str:
    """UTF-8 text, with every line ending as `\\n`."""
    advice = 'save it as UTF-8 text ("CSV UTF-8" in a spreadsheet)'
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        before, byte = error.object[: error.start], error.object[error.start]
        line = 1 + max(before.count(b"\n"), before.count(b"\r"))
        message = f"byte 0x{byte:02X} is not UTF-8, so this has another encoding or is not text; {advice}"
        raise Malformed("encoding", message, line) from None
    if "\0" in text:
        raise Malformed("encoding", f"this is binary or UTF-16, not UTF-8 text; {advice}", 1)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_LINES:
        raise Malformed("too-large", f"the file has more than {MAX_LINES:,} lines")
    return text


def decode_export(content: bytes) -> str:
    """As `decode`, for a file that another system wrote. Blackboard writes UTF-16, and says so with a mark."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        with suppress(UnicodeDecodeError):
            content = content.decode("utf-16").encode()
    return decode(content)


def unfenced(text: str) -> str:
    """Without a Markdown code fence around all of it, as a chat or a page gives it. Lines keep their numbers."""
    if (opening := _FENCE.match(text)) and (body := text.rstrip()).endswith("\n```"):
        return opening[1] + body[opening.end() : -3]
    return text


def storable(text: str) -> str:
    """Without NULs, which a database refuses, and with half a surrogate pair, which JSON can spell, spelled out."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "")
