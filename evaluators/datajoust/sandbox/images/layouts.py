"""Finding one image's settings and layers in an archive or a registry. All of it is untrusted."""

import posixpath
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, RootModel, TypeAdapter, ValidationError

from datajoust.core.errors import printable
from datajoust.data.text import Malformed
from datajoust.sandbox.spec import MB
from datajoust.sandbox.streams import CHUNK, Chunks, chunks_of, expanded, members_in

T = TypeVar("T")
MAX_DOCUMENT_BYTES = 4 * MB
MAX_ARCHIVE_FILES = 2000
MAX_LAYERS = 120  # Docker stops at 125.
MAX_MANIFESTS = 100
_SUBJECT = "io.containerd.manifest.subject"
Digest = Annotated[str, Field(pattern=r"^sha256:[0-9a-f]{64}$")]
_Word = Annotated[str, Field(pattern=r"^[^\x00]*$", max_length=100_000)]


class Launch(BaseModel):
    """All that is kept of an image's settings. Its volumes, labels, user and health check are not."""

    Env: list[Annotated[_Word, Field(pattern=r"^[^=\x00]+=[^\x00]*$")]] | None = None
    Entrypoint: list[_Word] | None = None
    Cmd: list[_Word] | None = None
    WorkingDir: _Word | None = None


class _Platform(BaseModel):
    os: str
    architecture: str

    def __str__(self) -> str:
        return printable(f"{self.os}/{self.architecture}", 40)

    def is_among(self, architectures: Sequence[str]) -> bool:
        return self.os == "linux" and self.architecture in architectures


class _Layers(BaseModel):
    diff_ids: list[Digest] = Field(min_length=1, max_length=MAX_LAYERS)


class Config(_Platform):
    config: Launch | None = None
    rootfs: _Layers


class _Descriptor(BaseModel):
    digest: Digest
    platform: _Platform | None = None
    annotations: dict[str, object] | None = None

    @property
    def is_note(self) -> bool:
        """On how an image was built. BuildKit gives it an unknown platform, and containerd names its subject."""
        return str(self.platform) == "unknown/unknown" or _SUBJECT in (self.annotations or {})


class _Manifest(BaseModel):
    """An OCI manifest, or an index of them."""

    manifests: list[_Descriptor] = Field([], max_length=MAX_MANIFESTS)
    config: _Descriptor | None = None
    layers: list[_Descriptor] = Field([], max_length=MAX_LAYERS)


class _SavedImage(BaseModel):
    Config: str
    Layers: list[str] = Field(max_length=MAX_LAYERS)


class _Saved(RootModel[list[_SavedImage]]):
    root: list[_SavedImage] = Field(max_length=MAX_MANIFESTS)


class _Index(BaseModel):
    manifests: list[object] | None = None  # Docker 25 leaves them out for an image without a name.


def damaged(why: str) -> Malformed:
    return Malformed("damaged-image", f"the image is damaged or incomplete ({why}); save it again with `docker save`")


def too_large(limit: int) -> Malformed:
    return Malformed("too-large", f"the image unpacks to more than {limit // MB:,} MB")


def wrong_architecture(found: object, architectures: Sequence[str]) -> Malformed:
    wanted = " or ".join(f"linux/{one}" for one in architectures)
    advice = f"build it with `docker build --platform linux/{architectures[0]}`"
    return Malformed("wrong-architecture", f"the image is for {found}, and must be for {wanted}; {advice}")


class Spool:
    """Many files in one that has no name, so that even a killed process leaves nothing on disk."""

    def __init__(self, limit: int) -> None:
        self.file, self.limit, self._end = tempfile.TemporaryFile(), limit, 0  # noqa: SIM115

    def close(self) -> None:
        self.file.close()

    def add(self, chunks: Chunks) -> "Span":
        start = self._end
        for chunk in chunks:
            if self._end > self.limit + 4 * MAX_DOCUMENT_BYTES:
                raise too_large(self.limit)
            self.file.seek(self._end)
            self._end += self.file.write(chunk)
        return Span(self, start, self._end)


@dataclass(frozen=True)
class Span:
    spool: Spool
    start: int
    end: int

    def __iter__(self) -> Iterator[bytes]:
        for position in range(self.start, self.end, CHUNK):
            self.spool.file.seek(position)
            yield self.spool.file.read(min(CHUNK, self.end - position))

    def document(self) -> bytes:
        if self.end - self.start > MAX_DOCUMENT_BYTES:
            raise damaged("its description is too large")
        return b"".join(self)

    def parsed(self, shape: type[T]) -> T:
        try:
            return TypeAdapter(shape).validate_json(self.document())
        except ValidationError:
            raise damaged("its description cannot be read") from None


@dataclass(frozen=True)
class Image:
    config: Config
    layers: list[Span]


def image_in(
    top: Span, architectures: Sequence[str], manifest_at: Callable[[str], Span | None], blob_at: Callable[[str], Span]
) -> Image:
    """The one image below an OCI manifest, for the first of these architectures that it has.

    An index may list platforms that were not saved.
    """
    waiting, seen, others = [top], set[str](), set[str]()
    found: dict[str, _Manifest] = {}
    while waiting:
        manifest = waiting.pop().parsed(_Manifest)
        found |= {manifest.config.digest: manifest} if manifest.config else {}
        for entry in (one for one in manifest.manifests if not one.is_note):
            if entry.platform and not entry.platform.is_among(architectures):
                others.add(str(entry.platform))
            elif entry.digest not in seen and len(seen) < MAX_MANIFESTS:
                seen.add(entry.digest)
                waiting += filter(None, [manifest_at(entry.digest)])
    if not found and others:
        raise wrong_architecture(min(others), architectures)
    digest, config = _chosen({digest: blob_at(digest).parsed(Config) for digest in found}, architectures)
    return Image(config, [blob_at(layer.digest) for layer in found[digest].layers])


def _chosen(configs: dict[T, Config], architectures: Sequence[str]) -> tuple[T, Config]:
    by_preference = ([one for one in configs.items() if one[1].is_among([name])] for name in architectures)
    suited = next(filter(None, by_preference), [])
    if configs and not suited:
        raise wrong_architecture(min(map(str, configs.values())), architectures)
    if len(suited) != 1:
        raise Malformed("image-count", f"this holds {len(suited)} images; save exactly one, by its name and tag")
    return suited[0]


class Archive:
    """What `docker save` or another builder wrote: plain or compressed, in Docker's layout or in OCI's."""

    def __init__(self, chunks: Chunks, spool: Spool) -> None:
        self._files: dict[str, Span] = {}
        self._links: dict[str, str] = {}  # A layer that an image has twice is saved once.
        for count, (header, content) in enumerate(members_in(expanded(chunks))):
            name = posixpath.normpath(header.name)
            if count > MAX_ARCHIVE_FILES:
                raise not_an_image()
            if content:
                self._files[name] = spool.add(chunks_of(content))
            elif header.issym() or header.islnk():
                base = posixpath.dirname(name) if header.issym() else ""
                self._links[name] = posixpath.normpath(posixpath.join(base, header.linkname))

    def image(self, architectures: Sequence[str]) -> Image:
        if "index.json" not in self._files or not (index := self._file("index.json")).parsed(_Index).manifests:
            return self._listed(architectures)
        # Docker's own list comes first, since 25.0.0 shuffles the layers in its index. But it has only one platform.
        with suppress(Malformed):
            return self._listed(architectures[:1])
        return image_in(index, architectures, self._manifest, self._blob)

    def _listed(self, architectures: Sequence[str]) -> Image:
        if "manifest.json" not in self._files:
            raise not_an_image()
        saved = self._file("manifest.json").parsed(_Saved).root
        configs = {place: self._file(one.Config).parsed(Config) for place, one in enumerate(saved)}
        place, config = _chosen(configs, architectures)
        return Image(config, [self._file(name) for name in saved[place].Layers])

    def _manifest(self, digest: str) -> Span | None:
        return self._files.get(f"blobs/{digest.replace(':', '/')}")

    def _blob(self, digest: str) -> Span:
        return self._file(f"blobs/{digest.replace(':', '/')}")

    def _file(self, name: str) -> Span:
        name = posixpath.normpath(name)
        if (span := self._files.get(self._links.get(name, name))) is None:
            raise damaged("a part of it is missing")
        return span


def not_an_image() -> Malformed:
    return Malformed("not-an-image", "this is not a saved image; make one with `docker save`, not `docker export`")
