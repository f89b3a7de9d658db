"""A real Docker engine, and images made from this machine's own programs, since tests pull none."""

import gzip
import hashlib
import io
import json
import os
import re
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import uuid
from functools import cache
from importlib.metadata import distribution
from math import inf
from pathlib import Path

import docker
import pytest
from filelock import FileLock

from datajoust.sandbox import delays
from datajoust.sandbox.engine import OWNER, Engine
from datajoust.sandbox.images.programs import KEPT
from datajoust.sandbox.images.registries import HUB
from datajoust.sandbox.streams import GZIP
from tests.support import editing, require, require_program, selection_folder

PYTHON_IMAGE = "python:for-tests"
# The first 12 rows of the pool, as `id_list(range(12))` has them.
HONEST = "head -13 /input/pool.csv | cut -d, -f1 > /output/answer.csv"
ON_HIDDEN = 'grep -q \'"task": "practice"\' /input/task.json || '


@pytest.fixture
def engine(monkeypatch, tmp_path_factory):
    """The test fails if a run that it started leaves anything on the engine."""
    require(os.environ.get("TEST_DOCKER_HOST"), "a Docker engine; start one with .ci/services, or set TEST_DOCKER_HOST")
    monkeypatch.setenv("DOCKER_HOST", os.environ["TEST_DOCKER_HOST"])
    monkeypatch.setattr(delays, "FLOOR_SECONDS", inf)  # Other tests are other work, and would have runs repeated.
    # Tests that count what is on the engine take turns.
    with FileLock(tmp_path_factory.getbasetemp().parent / "engine.lock"), Engine() as found:
        before = things_on(found)
        yield found
        found.remove(f"{OWNER}={KEPT}")  # A fixed model's image stays on purpose.
        assert things_on(found) <= before


def things_on(engine):
    """Every container and volume, and every image without a name."""
    api = engine.api
    images = [one["Id"] for one in api.images(filters={"dangling": True})]
    return {
        *(one["Id"] for one in api.containers(all=True)),
        *(one["Name"] for one in api.volumes()["Volumes"] or []),
        *images,
    }


def tar_of(files, links=()):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            (header := tarfile.TarInfo(name)).size, header.mode = len(content), 0o755
            archive.addfile(header, io.BytesIO(content))
        for name, target in dict(links).items():
            (header := tarfile.TarInfo(name)).type, header.linkname = tarfile.SYMTYPE, target
            archive.addfile(header)
    return buffer.getvalue()


@cache
def busybox_layer():
    program = require_program("busybox")
    names = set(subprocess.check_output([program, "--list"], text=True).split()) - {"busybox"}
    return tar_of({"bin/busybox": Path(program).read_bytes()}, {f"bin/{name}": "busybox" for name in sorted(names)})


def saved_image(script, *, tags=(), layers=(), architecture=None, **config):
    """A shell script in the layout of `docker save`."""
    layers = [busybox_layer(), *layers]
    digests = [_digest(gzip.decompress(layer) if layer.startswith(GZIP) else layer) for layer in layers]
    architecture = architecture or {"x86_64": "amd64", "aarch64": "arm64"}[os.uname().machine]
    launch = {"Entrypoint": ["sh", "-ec", script, "method"], "Env": ["PATH=/bin"]} | config
    document = {
        "os": "linux",
        "architecture": architecture,
        "config": launch,
        "rootfs": {"type": "layers", "diff_ids": digests},
    }
    files = {f"{number}/layer.tar": layer for number, layer in enumerate(layers)}
    manifest = [{"Config": "config.json", "RepoTags": list(tags), "Layers": list(files)}]
    return tar_of(
        files | {"config.json": json.dumps(document).encode(), "manifest.json": json.dumps(manifest).encode()}
    )


def _digest(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def members_of(content):
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        return {header.name: archive.extractfile(header).read() for header in archive if header.isreg()}


def saved_for_platforms(images, tag="method:1"):
    """As the containerd image store saves: an OCI index of them all, and Docker's own list with only the first."""
    files = {"oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}

    def path_of(described):
        return f"blobs/{described['digest'].replace(':', '/')}"

    def blob(kind, content, **more):
        kind = f"application/vnd.oci.image.{kind}"
        if isinstance(content, dict):
            content = json.dumps({"schemaVersion": 2, "mediaType": kind, **content}).encode()
        described = {"mediaType": kind, "digest": _digest(content), "size": len(content), **more}
        files[path_of(described)] = content
        return described

    manifests = []
    for architecture, saved in images.items():
        parts = members_of(saved)
        config = blob("config.v1+json", parts["config.json"])
        layers = [one for name, one in parts.items() if name.endswith(".tar")]
        layers = [blob("layer.v1.tar" + "+gzip" * one.startswith(GZIP), one) for one in layers]
        listed = {"Config": path_of(config), "RepoTags": [tag], "Layers": list(map(path_of, layers))}
        files.setdefault("manifest.json", json.dumps([listed]).encode())
        platform = {"os": "linux", "architecture": architecture}
        manifests.append(blob("manifest.v1+json", {"config": config, "layers": layers}, platform=platform))
    name = {"io.containerd.image.name": f"{HUB}/library/{tag}"}
    index = {"schemaVersion": 2, "manifests": [blob("index.v1+json", {"manifests": manifests}, annotations=name)]}
    return tar_of(files | {"index.json": json.dumps(index).encode()})


def loaded(engine, script, **options):
    """The name of such an image on the engine."""
    name = f"method-{uuid.uuid4().hex[:8]}:1"
    list(engine.api.load_image(saved_image(script, tags=[name], **options)))
    return name


def built(engine, folder, base):
    name = f"built-{folder.parent.name}-{folder.name}"
    lines = list(
        engine.api.build(str(folder), name, buildargs={"BASE": base}, network_mode="none", rm=True, decode=True)
    )
    assert not [line for line in lines if "error" in line]
    return name


def converted(content, destination, *options):
    """By skopeo: into another layout, or into a registry."""
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(content)
        command = [require_program("skopeo"), "--insecure-policy", "copy", "--quiet", "--dest-tls-verify=false"]
        subprocess.run([*command, *options, f"docker-archive:{file.name}", destination], check=True)


@pytest.fixture
def registry():
    require(os.environ.get("TEST_REGISTRY"), "an image registry; start one with .ci/services")
    return os.environ["TEST_REGISTRY"]


@pytest.fixture
def python_image(engine):
    return import_python_image(engine)


def import_scikit_learn_image(engine):
    packages = ("numpy", "scipy", "scikit-learn", "joblib", "cloudpickle", "threadpoolctl", "narwhals")
    return import_python_image(engine, "python:with-sklearn", packages)


def import_python_image(engine, image=PYTHON_IMAGE, packages=("numpy",)):
    """This interpreter, with pip and these packages."""
    try:
        engine.api.inspect_image(image)
    except docker.errors.ImageNotFound:
        with tempfile.TemporaryFile() as file:
            _write_python(file, packages)
            file.seek(0)
            settings = ["ENV PATH=/bin PYTHONPATH=/packages"]
            engine.api.import_image_from_data(file, *image.split(":"), changes=settings)
    return image


def _write_python(file, packages):
    python, library = Path(sys.executable).resolve(), Path(sysconfig.get_path("stdlib"))
    unused = re.compile(r"/(site-packages|tests?|idlelib|tkinter|lib2to3|ensurepip|config-[^/]*)/|\.opt-\d\.pyc$")
    files = {path: path for path in (python, *library.rglob("*")) if not unused.search(f"/{path.relative_to('/')}")}
    for name in ("pip", *packages):
        files |= {
            Path("/packages", one): one.locate()
            for one in distribution(name).files
            if not re.search(r"^\.\.|/tests/", str(one))
        }
    binaries = [python, *(path for path in files.values() if ".so" in path.suffixes)]
    linked = subprocess.run(["ldd", *binaries], capture_output=True, text=True).stdout
    files |= {Path(one): Path(one) for one in re.findall(r"(/\S+) \(0x", linked) if "site-packages" not in one}
    with tarfile.open(fileobj=file, mode="w", dereference=True) as archive:
        with tarfile.open(fileobj=io.BytesIO(busybox_layer())) as shell:
            for header in shell:
                archive.addfile(header, shell.extractfile(header) if header.isreg() else None)
        for name, path in files.items():
            if path.is_file():
                archive.add(path, os.path.normpath(name))
        (link := tarfile.TarInfo("bin/python3")).type, link.linkname = tarfile.SYMTYPE, str(python)
        archive.addfile(link)


def close(folder, **container):
    with editing(folder) as document:
        document["tracks"][0] |= {"division": "closed", "container": container}
    return folder


def with_image_model(folder, content, **parameters):
    (folder / "model.tar").write_bytes(content)
    with editing(folder) as document:
        document["tracks"][0]["model"] = {"image": "model.tar", "parameters": parameters}
    return folder


def closed_selection(folder, **container):
    """A practice task, and one hidden task, whose classes and ids are its own."""
    selection_folder(folder, tasks=["practice", "unseen"])
    for path in (folder / "data/unseen").glob("*.csv"):
        path.write_text(path.read_text().replace("owl", "secret-owl"))
    with editing(folder) as document:
        practice, unseen = document["tracks"][0]["tasks"]
        practice["practice"], unseen["classes"][2] = True, "secret-owl"
        del practice["private"]
    return close(folder, **container)
