"""The forms that a closed-division submission takes, and what can be checked of each without an engine."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO, Literal

from datajoust.containers.layouts import Spool, damaged, too_large
from datajoust.containers.mlcube import cube_arguments
from datajoust.containers.registries import Reference, Registry
from datajoust.containers.spec import MB, ContainerSpec
from datajoust.containers.streams import DAMAGE, GZIP, ZSTD
from datajoust.errors import Rejected, listed
from datajoust.formats.archives import MAX_BYTES, is_zip
from datajoust.formats.text import Malformed
from datajoust.submission import Submission

Kind = Literal["archive", "script", "reference", "local"]  # the last: an image that the engine already has
MAIN = "main.py"
_UNREAD_COMPRESSIONS = {b"\xfd7zXZ\0": "xz", b"BZh": "bzip2", b"7z\xbc\xaf": "7-Zip", b"\x04\x22\x4d\x18": "LZ4"}


@dataclass(frozen=True)
class Entry:
    """For a reference or a local image, `file` holds its name."""

    kind: Kind
    name: str
    file: IO[bytes]
    mlcube: bytes | None = None

    @classmethod
    def of_file(cls, name: str, file: IO[bytes], mlcube: bytes | None = None) -> "Entry":
        is_script = is_zip(_start(file, 4)) or name.casefold().endswith(".py")
        return cls("script" if is_script else "archive", name, file, mlcube)

    @property
    def image_name(self) -> str:
        return _start(self.file, 1000).decode().strip()

    def validate(self, spec: ContainerSpec) -> None:
        """Raise `Rejected` for what is plainly wrong. Only its start is read of an archive."""
        with rejecting(self.name):
            if self.kind == "script":
                self.script(spec)
            elif self.kind == "archive":
                self._require_archive(spec)
        self.arguments(spec)

    def arguments(self, spec: ContainerSpec) -> list[str] | None:
        return None if self.mlcube is None else cube_arguments(self.mlcube, spec.mlcube)

    def _require_archive(self, spec: ContainerSpec) -> None:
        start = _start(self.file, 262)
        if not start.startswith((GZIP, ZSTD)) and not start.endswith(b"ustar"):
            for sign, compression in _UNREAD_COMPRESSIONS.items():
                if start.startswith(sign):
                    accepted = "send the saved image plain, or compressed with gzip or zstd"
                    raise Malformed("not-an-image", f"the file is compressed with {compression}; {accepted}")
            script = ", or a Python script" if spec.script_image else ""
            message = f"this track runs your method itself, so send an image from `docker save`{script}"
            raise Malformed("not-an-image", message)
        if self.file.seek(0, 2) > largest_archive(spec):
            raise too_large(spec.image_mb * MB)

    def script(self, spec: ContainerSpec) -> dict[str, bytes]:
        """Its files, from the folder that holds `main.py`. A lone script may have any name."""
        files = Submission(self.name, _start(self.file, MAX_BYTES + 1)).files
        scripts = [PurePosixPath(name) for name in files if name.casefold().endswith(".py")]
        mains = [path for path in scripts if path.name.casefold() == MAIN] or scripts
        mains = [path for path in mains if len(path.parts) == min(len(one.parts) for one in mains)]
        if spec.script_image is None:
            raise Malformed("not-an-image", "this track takes no scripts or files; send an image from `docker save`")
        if len(mains) != 1:
            raise Malformed("no-script", f"the zip needs one {MAIN} to run; it holds {listed(files) or 'nothing'}")
        top, paths = mains[0].parent, {PurePosixPath(name): content for name, content in files.items()}
        if any(parent in paths for path in paths for parent in path.parents) or any(
            len(part.encode()) > 255 for path in paths for part in path.parts
        ):
            raise Malformed("unsafe-zip", "a name in the zip is too long, or is both a file and a folder")
        below = {str(path.relative_to(top)): content for path, content in paths.items() if path.is_relative_to(top)}
        return below | {MAIN: paths[mains[0]]}


def largest_archive(spec: ContainerSpec) -> int:
    return (spec.image_mb + 16) * MB


def pinned(text: str, allowed: list[str]) -> Reference:
    """The reference with the digest that it has now. No request is made to a registry that is not allowed."""
    with rejecting(text):
        (reference := Reference.parse(text)).require_among(allowed)
        with closing(Spool(0)) as spool, closing(Registry(reference, spool)) as registry:
            return registry.pinned()


def _start(file: IO[bytes], count: int) -> bytes:
    file.seek(0)
    return file.read(count)


@contextmanager
def rejecting(name: str) -> Iterator[None]:
    try:
        yield
    except Malformed as fault:
        raise Rejected(fault.in_file(name)) from None


@contextmanager
def reading_image(name: str) -> Iterator[None]:
    with rejecting(name):
        try:
            yield
        except DAMAGE:
            raise damaged("it cannot be unpacked") from None
