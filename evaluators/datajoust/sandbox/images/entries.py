"""The forms that a closed-division submission takes, and what can be checked of each without an engine."""

import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import PurePosixPath
from typing import IO, Literal

from datajoust.core.errors import Rejected, listed
from datajoust.data.archives import MAX_BYTES, is_zip
from datajoust.data.submission import Submission
from datajoust.data.text import Malformed, faults_in
from datajoust.sandbox.images.layouts import Archive, Launch, Spool, damaged, not_an_image, too_large
from datajoust.sandbox.images.mlcube import Call, cube_call
from datajoust.sandbox.images.registries import Reference, Registry
from datajoust.sandbox.keeper import ARCHITECTURES
from datajoust.sandbox.spec import MB, ContainerSpec, Login
from datajoust.sandbox.streams import DAMAGE, GZIP, ZSTD, chunks_of, expanded

Kind = Literal["archive", "script", "reference", "local"]  # the last: an image that the engine already has
MAIN = "main.py"
_UNREAD_COMPRESSIONS = {b"\xfd7zXZ\0": "xz", b"BZh": "bzip2", b"7z\xbc\xaf": "7-Zip", b"\x04\x22\x4d\x18": "LZ4"}
_READ_AT_ONCE = 32 * MB


class _TooLongToRead(Exception):
    pass


@dataclass(frozen=True)
class Entry:
    """For a reference or a local image, `file` holds its name."""

    kind: Kind
    name: str
    file: IO[bytes]
    mlcube: bytes | None = None
    login: Login | None = None  # for a reference's registry

    @classmethod
    def of_file(cls, name: str, file: IO[bytes], mlcube: bytes | None = None) -> "Entry":
        is_script = is_zip(_start(file, 4)) or name.casefold().endswith(".py")
        return cls("script" if is_script else "archive", name, file, mlcube)

    @property
    def image_name(self) -> str:
        return _start(self.file, 1000).decode().strip()

    def validate(self, spec: ContainerSpec) -> None:
        """Raise `Rejected` for what is wrong and can be told quickly, and without an engine."""
        with reading_image(self.name):
            if self.kind == "script":
                source, files = self.script(spec)[MAIN], self._files()
                # In a zip, a script of another name may as well be a module whose `main.py` was left out.
                if is_zip(_start(self.file, 4)) and MAIN not in (PurePosixPath(one).name.casefold() for one in files):
                    raise _no_main(files)
                _require_source(source)
            elif self.kind == "archive":
                self._require_archive(spec)
                self._require_image(spec)
        self.call(spec)

    def call(self, spec: ContainerSpec) -> Call:
        return Call() if self.mlcube is None else cube_call(self.mlcube, spec.mlcube)

    def command(self, spec: ContainerSpec, launch: Launch | None) -> list[str]:
        """Of an image with these settings."""
        launch = launch or Launch()
        if not (command := self.call(spec).command(launch.Entrypoint, launch.Cmd)):
            raise Malformed("no-command", "the image has nothing to run; give it an ENTRYPOINT or a CMD")
        return command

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

    def _require_image(self, spec: ContainerSpec) -> None:
        """A small archive is read whole, and of a large one only the start."""
        start = next(self._unpacked(), b"")
        if start[257:262] != b"ustar" or start.startswith(b".dockerenv"):
            raise not_an_image()
        with suppress(_TooLongToRead), closing(Spool(_READ_AT_ONCE)) as spool:
            # Only a worker knows its engine's architecture.
            self.command(spec, Archive(self._unpacked(), spool).image(list(ARCHITECTURES)).config.config)

    def _unpacked(self) -> Iterator[bytes]:
        self.file.seek(0)
        room = _READ_AT_ONCE
        for chunk in expanded(chunks_of(self.file)):
            if (room := room - len(chunk)) < 0:
                raise _TooLongToRead
            yield chunk

    def _files(self) -> Mapping[str, bytes]:
        return Submission(self.name, _start(self.file, MAX_BYTES + 1)).files

    def script(self, spec: ContainerSpec) -> dict[str, bytes]:
        """Its files, from the folder that holds `main.py`. A lone script may have any name."""
        files = self._files()
        scripts = [PurePosixPath(name) for name in files if name.casefold().endswith(".py")]
        mains = [path for path in scripts if path.name.casefold() == MAIN] or scripts
        mains = [path for path in mains if len(path.parts) == min(len(one.parts) for one in mains)]
        if spec.script_image is None:
            raise Malformed("not-an-image", "this track takes no scripts or files; send an image from `docker save`")
        if len(mains) != 1:
            raise _no_main(files)
        top, paths = mains[0].parent, {PurePosixPath(name): content for name, content in files.items()}
        is_long = any(len(part.encode()) > 255 for path in paths for part in path.parts)
        if is_long or any(parent in paths for path in paths for parent in path.parents):
            raise Malformed("unsafe-zip", "a name in the zip is too long, or is both a file and a folder")
        below = {str(path.relative_to(top)): content for path, content in paths.items() if path.is_relative_to(top)}
        return below | {MAIN: paths[mains[0]]}


def _no_main(files: Mapping[str, bytes]) -> Malformed:
    has_image = any(name.casefold().endswith((".tar", ".tar.gz", ".tgz")) for name in files)
    advice = ". A saved image is sent as it is, and not in a zip" * has_image
    return Malformed("no-script", f"the zip needs one {MAIN} to run; it holds {listed(files) or 'nothing'}{advice}")


def _require_source(content: bytes) -> None:
    """What no version of Python runs. Its syntax is left to the version in the track's image."""
    if b"\0" in content:
        raise Malformed("no-script", "the script is not plain text, or is saved as UTF-16; save it as UTF-8")
    try:
        source = decode_source(content)
    except (SyntaxError, UnicodeError, LookupError):
        raise Malformed("no-script", "Python cannot read the script's encoding; save it as UTF-8") from None
    if not source.strip():
        raise Malformed("no-script", "the script is empty")
    if re.match(r'\s*\{\s*"(cells|metadata|nbformat)"', source):
        raise Malformed("no-script", "the script is a notebook under another name; export it as a Python script")


def largest_archive(spec: ContainerSpec) -> int:
    return (spec.image_mb + 16) * MB


def pinned(text: str, allowed: list[str], logins: Mapping[str, Login] | None = None) -> Reference:
    """The reference with the digest that it has now. No request is made to a registry that is not allowed.

    `logins` are by host.
    """
    with faults_in(text, Rejected):
        (reference := Reference.parse(text)).require_among(allowed)
        login = (logins or {}).get(reference.host)
        with closing(Spool(0)) as spool, closing(Registry(reference, spool, login)) as registry:
            return registry.pinned()


def _start(file: IO[bytes], count: int) -> bytes:
    file.seek(0)
    return file.read(count)


@contextmanager
def reading_image(name: str) -> Iterator[None]:
    with faults_in(name, Rejected):
        try:
            yield
        except DAMAGE:
            raise damaged("it cannot be unpacked") from None
