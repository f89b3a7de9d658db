"""Writing a large zip, with no file held in memory."""

import zipfile
from collections.abc import Iterable
from typing import IO

from datajoust.data.archives import plain_member
from datajoust_challenges.base.blobs import chunks


class ZipWriter(zipfile.ZipFile):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, "w")
        self._paths: set[str] = set()

    def add(self, path: str, content: str | bytes) -> None:
        self.add_parts(path, [content.encode() if isinstance(content, str) else content])

    def add_stored(self, path: str, name_in_store: str) -> None:
        """Uncompressed, since vectors and images hardly shrink. A path that it already has is passed over."""
        if path not in self._paths:
            self.add_parts(path, chunks(name_in_store), zipfile.ZIP_STORED)

    def add_parts(self, path: str, parts: Iterable[bytes], compression: int = zipfile.ZIP_DEFLATED) -> None:
        (member := plain_member(path)).compress_type = compression
        with self.open(member, "w", force_zip64=True) as target:
            target.writelines(parts)
        self._paths.add(path)
