"""Writing a kit. The same tracks and the same software give the same bytes."""

import hashlib
import inspect
import shutil
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import IO, Any

from datajoust.data.archives import plain_member
from datajoust.data.files import OnlyFiles
from datajoust.data.located_yaml import dump_yaml
from datajoust.folder.hosting_spec import FORMAT
from datajoust.folder.spec import HIDDEN_FOLDER, TrackSpec, named_files, renamed_files
from datajoust.kit import texts
from datajoust.kit.notebooks import notebook
from datajoust.scoring.containers.texts import example
from datajoust.scoring.track import Track, parse_definition

_PACKAGE = Path(__file__).parents[1]
_ALWAYS_VISIBLE = {
    "objective",
    "name",
    "benchmark",
    "division",
    "container",
    "conventions",
    "ladder",
    "subgroups",
    "rank_by",
}
_COMPRESSED_BELOW = 2**26  # Large vectors hardly shrink, and would take minutes to.


def package_files() -> dict[str, Path]:
    found = (path for path in _PACKAGE.rglob("*") if path.suffix in (".py", ".css", ".typed"))
    return dict(sorted((f"datajoust/{path.relative_to(_PACKAGE).as_posix()}", path) for path in found))


@cache
def _package_digest() -> str:
    digest = hashlib.sha256()
    for name, path in package_files().items():
        digest.update(name.encode() + path.read_bytes())
    return digest.hexdigest()


def software_digest(tracks: Sequence[Track[Any]]) -> str:
    """It changes whenever a kit of the same tracks would."""
    return hashlib.sha256(repr((_package_digest(), texts.requirements(tracks))).encode()).hexdigest()


def _visible_settings(spec: TrackSpec, definition: Mapping[str, Any]) -> dict[str, Any]:
    own, of_tasks = _ALWAYS_VISIBLE | spec.visible_settings, {"name"} | spec.task_spec().visible_settings
    tasks = [{key: value for key, value in task.items() if key in of_tasks} for task in definition["tasks"]]
    return spec.stand_ins | {key: value for key, value in definition.items() if key in own} | {"tasks": tasks}


def _in_kit(tracks: Sequence[Track[Any]]) -> Iterator[Track[Any]]:
    """Each track as the kit holds it: allowed settings only, and hidden files not even named."""
    taken: dict[str, tuple[str, str]] = {}
    for track in (one.with_tasks(one.spec.shown().tasks) for one in tracks):
        names = {
            name: f"{HIDDEN_FOLDER}/{track.name}-{number}"
            for number, name in enumerate(dict.fromkeys(name for _, name in named_files(track.spec)))
        }
        for name in track.files.visible:
            # All below data/, so that no name can stand in for a script or a module. Some file systems ignore case.
            wanted, sha256 = f"data/{name.removeprefix('data/')}", track.files.sha256(name)
            if taken.setdefault(wanted.casefold(), (wanted, sha256)) != (wanted, sha256):
                wanted = f"data/{sha256[:12]}/{name}"
            names[name] = wanted
        definition = _visible_settings(track.spec, renamed_files(track.spec, names))
        origins = {names[name]: name for name in track.files.visible}
        yield Track(parse_definition(definition), OnlyFiles(track.files, origins))


def _contents(name: str, tracks: Sequence[Track[Any]], with_data: bool) -> dict[str, bytes | Path]:
    copies = list(_in_kit(tracks))
    origins = {
        track.name: {"version": track.version, "in_kit": copy.version}
        for track, copy in zip(tracks, copies, strict=True)
    }
    document = {
        "format": FORMAT,
        "name": name,
        "kit": {
            "libraries": {name: version for track in tracks for name, version in track.libraries.items()},
            "tracks": origins,
        },
        "tracks": [copy.spec.definition() for copy in copies],
        "rounds": [{"name": "offline", "opens": "1970-01-01T00:00Z"}],
    }
    requirements = texts.requirements(copies)
    written = {
        "challenge.yaml": dump_yaml(document),
        "README.md": texts.readme(name, copies, with_data),
        "requirements.txt": "".join(f"{line}\n" for line in (*requirements, *texts.EXAMPLE_LIBRARIES)),
        "evaluate.py": texts.script("evaluate", requirements),
    }
    if first := texts.first_to_try(copies):
        written |= {f"{name}.py": texts.script(name, requirements) for name in ("baseline", "compare")}
    for copy in copies:
        stem = "starter" if copy is (first or copies[0]) else f"starter-{copy.name}"
        written[f"{stem}.ipynb"] = notebook(name, copy)
    contents: dict[str, bytes | Path] = {path: text.encode() for path, text in written.items()}
    for copy in copies:
        for method in copy.baselines.methods.values() if copy.baselines.have_source else ():
            contents[f"baselines/{copy.spec.benchmark}/{method.__name__}.py"] = Path(inspect.getfile(method))
        if texts.has_sample(copy):
            sample = copy.baselines.sample(copy)
            contents |= {f"sample/{copy.name}/{file}": content for file, content in sample.files.items()}
        if copy.spec.is_closed:
            contents |= {f"container/{copy.name}/{file}": text.encode() for file, text in example(copy).items()}
        contents |= {file: copy.files.path(file) for file in copy.files.visible if with_data}
    return contents | package_files()


def write_kit(file: IO[bytes], name: str, tracks: Sequence[Track[Any]], *, with_data: bool = True) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for path, content in _contents(name, tracks, with_data).items():
            member = plain_member(path)
            member.file_size = len(content) if isinstance(content, bytes) else content.stat().st_size
            member.compress_type = zipfile.ZIP_DEFLATED if member.file_size < _COMPRESSED_BELOW else zipfile.ZIP_STORED
            with archive.open(member, "w") as target:
                if isinstance(content, bytes):
                    target.write(content)
                else:
                    with content.open("rb") as source:
                        shutil.copyfileobj(source, target, 2**20)
