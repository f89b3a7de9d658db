"""From a submission to something that the sandbox can start."""

import hashlib
import json
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from docker.errors import APIError, ImageNotFound

from datajoust.core.errors import Refused, Rejected, printable, quoted
from datajoust.data.text import Malformed, faults_in
from datajoust.sandbox.engine import EXPIRES, OWNER, RUN, Engine
from datajoust.sandbox.images.entries import MAIN, Entry, reading_image
from datajoust.sandbox.images.layouts import Archive, Image, Launch, Span, Spool, damaged, too_large, wrong_architecture
from datajoust.sandbox.images.registries import Reference, Registry
from datajoust.sandbox.keeper import ARCHITECTURES
from datajoust.sandbox.spec import MB, ContainerSpec, NoScriptImage
from datajoust.sandbox.streams import GZIP, ZSTD, Member, chunks_of, expanded, members_in, tar_of

CODE = "/code"
KEPT, _KEPT_SECONDS = "fixed-model", 86_400  # the owner of an image that outlasts its run, and for how long
_BLOCK = 4096  # what even an empty file costs on disk
_COMPRESSED = (GZIP, ZSTD, b"BZh", b"\xfd7zXZ")


@dataclass(frozen=True)
class Program:
    image: str
    command: list[str]
    code: Mapping[str, bytes] = field(default_factory=dict)  # for /code, where a script is run from
    emulated: str | None = None  # the image's platform, where that is not the engine's


def program_of(
    entry: Entry, spec: ContainerSpec, engine: Engine, labels: Mapping[str, str], *, may_emulate: bool = True
) -> Program:
    """Any image that this loads carries the labels. Emulation lets a laptop try what was built for the site."""
    limit = spec.image_mb * MB
    architectures = list(dict.fromkeys([engine.architecture, *(ARCHITECTURES if may_emulate else [])]))
    if entry.kind == "script":
        with faults_in(entry.name, Rejected):
            code = entry.script(spec)
        image = _script_image(engine, spec.script_image or "", architectures, labels)
        command = entry.call(spec).command(["python3", f"{CODE}/{MAIN}"], None)
        return Program(image, command, code, _emulated(engine, local_image(engine, image)))
    with reading_image(entry.name), closing(Spool(limit)) as spool:
        if entry.kind == "local":
            image = _usable(engine, entry.image_name, architectures, limit, labels)
        elif entry.kind == "reference":
            with closing(Registry(Reference.parse(entry.image_name), spool, entry.login)) as registry:
                image = load_image(engine, registry.image(architectures), limit, labels)
        else:
            entry.file.seek(0)
            image = load_image(engine, Archive(chunks_of(entry.file), spool).image(architectures), limit, labels)
    return _launched(entry, spec, engine, image)


def kept_program(entry: Entry, sha256: str, spec: ContainerSpec, engine: Engine, needed_until: int) -> Program:
    """Of an archive with that hash, which many evaluations run. It stays on the engine for a day."""
    for image in engine.images(f"{RUN}={sha256}"):
        if int(image["Labels"][EXPIRES]) > needed_until:
            return _launched(entry, spec, engine, image["Id"])
    return program_of(entry, spec, engine, {RUN: sha256, OWNER: KEPT, EXPIRES: str(needed_until + _KEPT_SECONDS)})


def _launched(entry: Entry, spec: ContainerSpec, engine: Engine, image: str) -> Program:
    found = engine.api.inspect_image(image)
    with faults_in(entry.name, Rejected):
        command = entry.command(spec, Launch.model_construct(**found["Config"] or {}))
    return Program(image, command, emulated=_emulated(engine, found))


def _emulated(engine: Engine, image: dict[str, Any]) -> str | None:
    return None if image["Architecture"] == engine.architecture else f"linux/{image['Architecture']}"


def _script_image(engine: Engine, name: str, architectures: list[str], labels: Mapping[str, str]) -> str:
    try:
        engine.api.inspect_image(name)
        return _usable(engine, name, architectures, None, labels)
    except ImageNotFound:
        advice = f"Whoever runs the engine must build it, or `docker pull {name}`."
        raise NoScriptImage(f"The track's script image {name} is not on the Docker engine. {advice}") from None
    except Malformed as fault:
        raise NoScriptImage(f"The track's script image {name} cannot be used: {fault}.") from None


def local_image(engine: Engine, name: str) -> dict[str, Any]:
    try:
        return dict(engine.api.inspect_image(name))
    except APIError:
        raise Refused(f"There is no file or Docker image {quoted(name)} here. Build it, or `docker pull` it.") from None


def _usable(engine: Engine, name: str, architectures: list[str], limit: int | None, labels: Mapping[str, str]) -> str:
    """An image that the engine has or, where it declares volumes, a copy without them."""
    found = local_image(engine, name)
    image = str(found["Id"])
    if found["Os"] != "linux" or found["Architecture"] not in architectures:
        raise wrong_architecture(f"{found['Os']}/{found['Architecture']}", architectures)
    if limit and engine.unpacked_size(image) > limit:
        raise too_large(limit)
    if not (found["Config"] or {}).get("Volumes"):
        return image
    with closing(Spool(limit := limit or 2**40)) as spool:
        return load_image(engine, Archive(engine.api.get_image(image), spool).image(architectures), limit, labels)


def load_image(engine: Engine, image: Image, limit: int, labels: Mapping[str, str]) -> str:
    """Verify it and load it, and return its id. The labels make that id new, so removing it affects no other."""
    digests, layers, room = image.config.rootfs.diff_ids, [], limit
    if len(digests) != len(image.layers):
        raise damaged("a layer is missing")
    for digest, span in zip(digests, image.layers, strict=True):
        size, on_disk = _verified(span, digest, room, limit)
        room -= max(size, on_disk)
        layers.append(Member(digest, size, expanded(span)))
    return _load(engine, image.config.architecture, image.config.config or Launch(), layers, labels)


def load_empty_image(engine: Engine, labels: Mapping[str, str]) -> str:
    layer = b"".join(tar_of([]))
    member = Member.of_bytes(f"sha256:{hashlib.sha256(layer).hexdigest()}", layer)
    return _load(engine, engine.architecture, Launch(), [member], labels)


def _verified(span: Span, digest: str, room: int, limit: int) -> tuple[int, int]:
    """The layer's size as a tar, and on disk. The engine would take its word for a layer that it already has."""
    hasher, size, on_disk = hashlib.sha256(), 0, 0

    def measured() -> Iterator[bytes]:
        nonlocal size
        for chunk in expanded(span):
            if not size and chunk.startswith(_COMPRESSED):  # The engine would expand it, past our count.
                raise damaged("a layer is compressed twice, or by a rare method")
            hasher.update(chunk)
            if (size := size + len(chunk)) > room:
                raise too_large(limit)
            yield chunk

    chunks = measured()
    for header, _ in members_in(chunks):
        if (on_disk := on_disk + max(header.size, _BLOCK)) > room:
            raise too_large(limit)
    deque(chunks, maxlen=0)
    if f"sha256:{hasher.hexdigest()}" != digest:
        raise damaged("a layer does not match its hash")
    return size, on_disk


def _load(
    engine: Engine, architecture: str, launch: Launch, layers: Sequence[Member], labels: Mapping[str, str]
) -> str:
    """It is written afresh, without tags, so that it can replace nothing. Each layer is named by its digest."""
    config = {
        "os": "linux",
        "architecture": architecture,
        "config": launch.model_dump(exclude_none=True) | {"Labels": dict(labels)},
        "rootfs": {"type": "layers", "diff_ids": [layer.name for layer in layers]},
    }
    numbered = [Member(f"{number}.tar", layer.size, layer.chunks) for number, layer in enumerate(layers)]
    manifest = [{"Config": "config.json", "RepoTags": [], "Layers": [layer.name for layer in numbered]}]
    documents = {"config.json": config, "manifest.json": manifest}
    members = [*(Member.of_bytes(name, json.dumps(one).encode()) for name, one in documents.items()), *numbered]
    answers = engine.api.load_image(tar_of(members), quiet=True)
    said = "".join(answer.get("error") or answer.get("stream", "") for answer in answers)
    # The containerd image store tells of a layer that it cannot unpack after the id, and not as an error.
    if loaded := re.fullmatch(r"Loaded image ID: (sha256:[0-9a-f]{64})\s*", said):
        return loaded[1]
    if "no space left" in said:
        raise OSError(said)
    raise damaged(f"the engine says: {printable(said.strip().splitlines()[-1], 300)}")
