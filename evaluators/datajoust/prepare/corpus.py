"""Unlabelled documents on their way into a challenge. Their text stays on disk."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from datajoust.arrays import Ints
from datajoust.core.errors import Refused
from datajoust.data.raw import Documents
from datajoust.prepare.sources.text_files import Found

LONGEST = 16_384  # bytes of a document that stays whole
PASSAGE_BYTES = 2048  # about the size of the parts of a longer one
_BREAKS = (b"\n\n", b"\n", b". ", b" ")
_UID = re.compile(r"[0-9a-f]{32}")


@dataclass(frozen=True)
class Corpus:
    documents: Documents
    origins: list[str]
    uids: list[str]  # the data's own, or empty
    source_names: list[str]
    sources: Ints  # positions in `source_names`
    groups: Ints | None = None

    @classmethod
    def read(cls, found: Iterable[Found], scratch: Path, group: str | None, left_out: dict[str, str]) -> Self:
        """`scratch` is a folder with room for all the text."""
        sizes, origins, uids, sources, groups = [0], [], [], [], []
        with tempfile.TemporaryFile(dir=scratch) as file:
            for one in found:
                member_of = one.value(group).casefold() if group else ""
                if group and not member_of:
                    left_out[one.origin] = "no group"
                    continue
                # A uid names a whole document in other people's subset files.
                uid, content = one.value("uid").lower(), one.document.text.encode()
                parts = [content] if (has_uid := _UID.fullmatch(uid)) else list(passages(content))
                sizes += map(file.write, parts)
                origins += [f"{one.origin}, part {n + 1}" for n in range(len(parts))] if parts[1:] else [one.origin]
                uids += [uid if has_uid else ""] * len(parts)
                sources += [one.source] * len(parts)
                groups += [member_of] * len(parts)
            if not origins:
                reasons = "".join(f"\nLeft out {name}: {why}" for name, why in list(left_out.items())[:5])
                raise Refused(f"There is no usable document. Give text files, JSON Lines or Parquet.{reasons}")
            file.flush()
            text, offsets = np.asarray(np.memmap(file, np.uint8, "r")), np.cumsum(sizes)
        names, numbers = np.unique(np.array(sources, dtype=object), return_inverse=True)
        grouped = np.unique(np.array(groups, dtype=object), return_inverse=True)[1] if group else None
        return cls(Documents(text, offsets[:-1], offsets[1:]), origins, uids, names.tolist(), numbers, grouped)

    def __len__(self) -> int:
        return len(self.origins)

    def new_ids(self, rng: np.random.Generator) -> list[str]:
        """128 bits in hexadecimal, as DataComp's are. Ours begin with a letter, so no tool reads one as a number."""
        taken, ids = {""}, []
        for uid in self.uids:
            ids.append(f"d{rng.bytes(16).hex()[1:]}" if uid in taken else uid)
            taken.add(uid)
        return ids


def passages(content: bytes) -> Iterator[bytes]:
    """A document itself or, of a long one such as a book, parts that end where a paragraph, line or word does."""
    start = 0
    while len(content) > LONGEST and len(content) - start > 2 * PASSAGE_BYTES:
        low, end = start + PASSAGE_BYTES // 2, start + 3 * PASSAGE_BYTES // 2
        end = next((at + len(mark) for mark in _BREAKS if (at := content.rfind(mark, low, end)) > 0), end)
        while content[end] & 0xC0 == 0x80:  # within a character
            end -= 1
        if part := content[start:end].rstrip().lstrip(b"\n"):
            yield part
        start = end
    yield content[start:].lstrip(b"\n")
