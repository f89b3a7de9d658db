"""A challenge beyond its site: its export, its report, its static archive and its public results."""

import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from datajoust.client import transfers
from datajoust.client.connection import finished
from datajoust.client.records import Outcome
from datajoust.client.records.archives import BundleInfo, BundleKind, ImportInfo
from datajoust.client.topic import Topic
from datajoust.core.errors import Refused
from datajoust.data.archives import is_litter
from datajoust.data.files import file_sha256


class Archives(Topic):
    def export(self, file: str | PathLike[str]) -> Path:
        """Write the whole challenge as a zip, which another site can import. It holds the hidden data."""
        if (path := Path(file)).is_dir():
            raise Refused(f"{path} is a folder. Name a file, such as {path / self.name}.zip.")
        with self._bundle("export", path) as made:
            made.replace(path)
        return path

    def import_(self, file: str | PathLike[str]) -> ImportInfo:
        """Make this challenge, as a draft, from another site's export."""
        sha256, size = file_sha256(path := Path(file)), path.stat().st_size
        with path.open("rb") as content:
            transfers.upload(self._site, path.name, content, sha256, size, self._progress)
        started = self._site.post(ImportInfo, "/imports", {"name": self.name, "upload": sha256})
        ended = finished(lambda: self._site.get(ImportInfo, f"/imports/{started.id}"))
        if ended.state != "done":
            raise Refused(ended.problem or "Nothing was imported, because the site failed. Tell its operator.")
        return ended

    def report(self, folder: str | PathLike[str]) -> Path:
        """Write the final tables, pictures, methods and files into a new or empty folder, with `reproduce.py`."""
        return self._unpacked("report", Path(folder))

    def static_archive(self, folder: str | PathLike[str]) -> Path:
        """Write pages that any web host can serve into a new or empty folder."""
        return self._unpacked("static-archive", Path(folder))

    def publish_results(self) -> Outcome:
        return self._do("PUT", "/public-results")

    def withdraw_results(self) -> Outcome:
        return self._do("DELETE", "/public-results")

    def authors(self, names: Sequence[str]) -> Outcome:
        """Set the citation's. Without any, it names the organizers."""
        return self._do("PUT", "/authors", {"authors": [names] if isinstance(names, str) else list(names)})

    def _unpacked(self, kind: BundleKind, folder: Path) -> Path:
        if folder.exists() and not all(is_litter(entry.name) for entry in folder.iterdir()):
            raise Refused(f"{folder} is not empty. Choose a new folder, so that none of your work is overwritten.")
        with self._bundle(kind, folder) as made, zipfile.ZipFile(made) as archive:
            archive.extractall(folder)  # which keeps every path inside it
        return folder

    @contextmanager
    def _bundle(self, kind: BundleKind, target: Path) -> Iterator[Path]:
        """Downloaded and verified, beside the target."""
        started = self._send(BundleInfo, "POST", "/bundles", {"kind": kind})
        made = finished(lambda: self._get(BundleInfo, f"/bundles/{started.id}"))
        if made.sha256 is None or made.size is None:
            raise Refused(f"The site could not make the {kind.replace('-', ' ')}. {made.problem}")
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, suffix=".partial") as scratch:
            path, address = Path(scratch, kind), f"{self._path}/bundles/{made.id}/file"
            transfers.download(self._site, address, {}, path, made.sha256, made.size, self._progress)
            yield path
