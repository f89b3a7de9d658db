"""From a submission to something that the sandbox can start."""

import hashlib
import json
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from docker.errors import APIError, ImageNotFound

from datajoust.core.errors import Refused, Rejected, printable, quoted
from datajoust.data.text import Malformed, faults_in
from datajoust.sandbox.engine import EXPIRES, OWNER, RUN, Engine
from datajoust.sandbox.images.entries import MAIN, Entry, reading_image, require_command
from datajoust.sandbox.images.layouts import Archive, Image, Launch, Span, Spool, damaged, too_large, wrong_architecture
from datajoust.sandbox.images.registries import Reference, Registry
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


def program_of(entry: Entry, spec: ContainerSpec, engine: Engine, labels: Mapping[str, str]) -> Program:
    """Any image that this loads carries the labels."""
    arguments, limit = entry.arguments(spec), spec.image_mb * MB
    if entry.kind == "script":
        with faults_in(entry.name, Rejected):
            code = entry.script(spec)
        image = _script_image(engine, spec.script_image or "", labels)
        return Program(image, ["python3", f"{CODE}/{MAIN}", *(arguments or [])], code)
    with reading_image(entry.name), closing(Spool(limit)) as spool:
        if entry.kind == "local":
            image = _usable(engine, entry.image_name, limit, labels)
        elif entry.kind == "reference":
            with closing(Registry(Reference.parse(entry.image_name), spool)) as registry:
                image = load_image(engine, registry.image(engine.architecture), limit, labels)
        else:
            entry.file.seek(0)
            image = load_image(engine, Archive(chunks_of(entry.file), spool).image(engine.architecture), limit, labels)
    return _launched(entry, engine, image, arguments)


def kept_program(entry: Entry, sha256: str, spec: ContainerSpec, engine: Engine, needed_until: int) -> Program:
    """Of an archive with that hash, which many evaluations run. It stays on the engine for a day."""
    for image in engine.api.images(all=True, filters={"label": f"{RUN}={sha256}"}):
        if int(image["Labels"][EXPIRES]) > needed_until:
            return _launched(entry, engine, image["Id"], None)
    return program_of(entry, spec, engine, {RUN: sha256, OWNER: KEPT, EXPIRES: str(needed_until + _KEPT_SECONDS)})


def _launched(entry: Entry, engine: Engine, image: str, arguments: list[str] | None) -> Program:
    launch = engine.api.inspect_image(image)["Config"] or {}
    command = [*(launch.get("Entrypoint") or []), *(arguments or launch.get("Cmd") or [])]
    with faults_in(entry.name, Rejected):
        require_command(command)
    return Program(image, command)


def _script_image(engine: Engine, name: str, labels: Mapping[str, str]) -> str:
    try:
        engine.api.inspect_image(name)
        return _usable(engine, name, None, labels)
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


def _usable(engine: Engine, name: str, limit: int | None, labels: Mapping[str, str]) -> str:
    """An image that the engine has or, where it declares volumes, a copy without them."""
    found = local_image(engine, name)
    image = str(found["Id"])
    if (platform := f"{found['Os']}/{found['Architecture']}") != f"linux/{engine.architecture}":
        raise wrong_architecture(platform, engine.architecture)
    if limit and found["Size"] > limit:
        raise too_large(limit)
    if not (found["Config"] or {}).get("Volumes"):
        return image
    with closing(Spool(limit := limit or 2**40)) as spool:
        return load_image(engine, Archive(engine.api.get_image(image), spool).image(engine.architecture), limit, labels)


def load_image(engine: Engine, image: Image, limit: int, labels: Mapping[str, str]) -> str:
    """Verify it and load it, and return its id. The labels make that id new, so removing it affects no other."""
    digests, layers, room = image.config.rootfs.diff_ids, [], limit
    if len(digests) != len(image.layers):
        raise damaged("a layer is missing")
    for digest, span in zip(digests, image.layers, strict=True):
        size, on_disk = _verified(span, digest, room, limit)
        room -= max(size, on_disk)
        layers.append(Member(digest, size, expanded(span)))
    return _load(engine, image.config.config or Launch(), layers, labels)


def load_empty_image(engine: Engine, labels: Mapping[str, str]) -> str:
    layer = b"".join(tar_of([]))
    return _load(engine, Launch(), [Member.of_bytes(f"sha256:{hashlib.sha256(layer).hexdigest()}", layer)], labels)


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


def _load(engine: Engine, launch: Launch, layers: Sequence[Member], labels: Mapping[str, str]) -> str:
    """It is written afresh, without tags, so that it can replace nothing. Each layer is named by its digest."""
    config = {
        "os": "linux",
        "architecture": engine.architecture,
        "config": launch.model_dump(exclude_none=True) | {"Labels": dict(labels)},
        "rootfs": {"type": "layers", "diff_ids": [layer.name for layer in layers]},
    }
    numbered = [Member(f"{number}.tar", layer.size, layer.chunks) for number, layer in enumerate(layers)]
    manifest = [{"Config": "config.json", "RepoTags": [], "Layers": [layer.name for layer in numbered]}]
    documents = {"config.json": config, "manifest.json": manifest}
    members = [*(Member.of_bytes(name, json.dumps(one).encode()) for name, one in documents.items()), *numbered]
    answers = list(engine.api.load_image(tar_of(members), quiet=True))
    if error := next((answer["error"] for answer in answers if "error" in answer), None):
        if "no space left" in error:
            raise OSError(error)
        raise damaged(f"the engine says: {printable(error)}")
    return str(answers[-1]["stream"].split()[-1])
