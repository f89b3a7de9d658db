"""The bytes that a team sent, and which of its files answers which task."""

import hashlib
import io
import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import filterfalse, islice
from pathlib import Path, PurePosixPath
from typing import IO, Self

from datajoust.core.errors import Problem, Refused, Rejected, listed, printable
from datajoust.core.registry import fold_name
from datajoust.data import archives
from datajoust.data.archives import ORDINARY, Limits
from datajoust.data.text import Malformed, faults_in, why_not_text

DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".json")
YAML_SUFFIXES = (".yaml", ".yml")  # Settings often lie beside an answer, so any other data file comes first.
NOT_READ = "Not read, because no task needs it"
# DataPerf's debugging submissions report their running time in `time_*.txt`.
_BESIDE_THE_ANSWER = re.compile(r"readme$|time_", re.IGNORECASE)


@dataclass(frozen=True)
class Submission:
    """One file, which may be a zip."""

    name: str
    content: bytes = field(repr=False)
    limits: Limits = field(default=ORDINARY, repr=False, compare=False)
    is_from_memory: bool = field(default=False, repr=False, compare=False)  # Its author never saw its files.

    def __post_init__(self) -> None:
        if len(self.content) > self.limits.max_bytes:
            raise _too_large(self.name, self.limits)

    @classmethod
    def open(cls, path: str | os.PathLike[str], limits: Limits = ORDINARY) -> Self:
        """Read a file, a zip or a folder."""
        path = Path(path)
        try:
            if path.is_dir():
                return cls(f"{path.resolve().name}.zip", _packed_folder(path, limits), limits)
            with path.open("rb") as file:
                return cls(path.name, file.read(limits.max_bytes + 1), limits)
        except OSError as error:
            raise Refused(f"Cannot read the submission {error.filename}: {error.strerror}.") from None

    @classmethod
    def of_files(cls, files: Mapping[str, bytes], name: str = "submission", limits: Limits = ORDINARY) -> Self:
        if len(files) == 1:
            return cls(*next(iter(files.items())), limits)
        return cls(f"{name}.zip", archives.pack(files), limits)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """As a zip, as its one file, or else into a folder."""
        path, suffix, contents = Path(path), Path(path).suffix.casefold(), self._unpacked()
        are_json = [PurePosixPath(name).suffix == ".json" for name in contents]
        if suffix in DATA_SUFFIXES and are_json != [suffix == ".json"]:
            advice = "Save it under such a name, as a zip, or as a folder."
            raise Refused(f"This submission is {listed(contents)}. {advice}")
        if re.fullmatch(r"\.[a-z]+", suffix) and suffix not in (*DATA_SUFFIXES, ".zip") and not path.is_dir():
            raise Refused(f"A submission is a text file, a zip or a folder, and cannot be saved as {suffix}.")
        if suffix == ".zip":
            files = {path: archives.pack(contents)}
        else:
            files = {path if suffix in DATA_SUFFIXES else path / name: content for name, content in contents.items()}
        for target, content in files.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
        return path

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @cached_property
    def files(self) -> dict[str, bytes]:
        samples = self._kit_samples()
        return {name: content for name, content in self._unpacked().items() if name not in samples}

    @contextmanager
    def streams(self) -> Iterator[dict[str, Callable[[], IO[bytes]]]]:
        """What opens each file, for a reader of logs that are too large to hold."""
        if not archives.is_zip(self.content):
            yield {name: partial(io.BytesIO, content) for name, content in self.files.items()}
            return
        samples, limits = self._kit_samples(), self.limits
        with faults_in(self.name, Rejected), archives.opened(self.content, limits) as archive:
            members = archives.safe_members(archive, limits.max_files, limits.max_bytes + limits.log_bytes)
            yield {name: partial(archive.open, member) for name, member in members.items() if name not in samples}

    def _unpacked(self) -> dict[str, bytes]:
        with faults_in(self.name, Rejected):
            if archives.is_zip(self.content):
                return archives.unpack(self.content, self.limits)
            if self.name.casefold().endswith((".zip", ".gz", ".tgz", ".tar", ".xz", ".7z", ".rar")):
                raise Malformed("file-type", "this is not a zip that can be opened; send a zip or a text file")
        return {self.name: self.content}

    def _kit_samples(self) -> set[str]:
        if not archives.is_zip(self.content):
            return set()
        with faults_in(self.name, Rejected), archives.opened(self.content, self.limits) as archive:
            return _samples_of_kit([name.replace("\\", "/") for name in archive.namelist()])


def _samples_of_kit(names: Collection[str]) -> set[str]:
    """A kit is refused, since its sample would be scored. A method's `main.py` may bring one along, less the sample."""
    tops = [name.removesuffix("challenge.yaml") for name in names if name.rpartition("/")[2] == "challenge.yaml"]
    samples: set[str] = set()
    for top in tops[:10]:
        own = {name for name in names if name.startswith(f"{top}sample/")}
        if not own and not {f"{top}evaluate.py", f"{top}datajoust/__init__.py"} <= set(names):
            continue
        folders = (name[: -len("main.py")] for name in names if name.rpartition("/")[2].casefold() == "main.py")
        if not any(folder.count("/") <= top.count("/") for folder in folders):
            found = f"this is the kit that you downloaded ({printable(top)}challenge.yaml), and not a submission"
            raise Malformed("kit", f"{found}; send only your own files, laid out as its README.md says")
        samples |= own
    return samples


def _too_large(name: str, limits: Limits) -> Rejected:
    logs = f", or {(limits.max_bytes + limits.log_bytes) // 2**20:,} MB of logs in a zip or a folder"
    message = f"a submission is at most {limits.size}{logs if limits.log_bytes else ''}"
    return Rejected(Problem("too-large", message, printable(name)))


def _packed_folder(folder: Path, limits: Limits) -> bytes:
    paths = islice(_files_below(folder), limits.max_files + 1)
    files = {printable(path.relative_to(folder).as_posix(), limit=1000): path for path in paths}
    logs, others = (
        sum(path.stat().st_size for name, path in files.items() if archives.is_log(name) == kind)
        for kind in (True, False)
    )
    with faults_in(folder.resolve().name, Rejected):
        _samples_of_kit(files)
        if len(files) > limits.max_files:
            raise archives.too_many_files(limits.max_files)
        if others + logs - min(logs, limits.log_bytes) > limits.max_bytes:
            raise _too_large(folder.name, limits)
        return archives.pack(files, limits.max_bytes)


def _files_below(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not archives.is_litter(name)]
        paths = (Path(parent, name) for name in names if not archives.is_litter(name))
        yield from (path for path in paths if path.is_file())


@dataclass
class Assignment:
    """Which file answers which task, and what became of the other files."""

    files: dict[str, str] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def file_stem(name: str) -> str:
    """The part of a file's name that says what it is for. Windows users often double the suffix."""
    path = PurePosixPath(unicodedata.normalize("NFC", name))
    while path.suffix.casefold() in DATA_SUFFIXES + YAML_SUFFIXES:
        path = PurePosixPath(path.stem)
    return path.name


def match_files(names: Collection[str], stems: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """The files named for each task, from the `stems` that its file may have.

    Where a task has no such file, one named `{stem}_{anything}` will do, as in `task_my-method.txt`.
    """
    first, last = _matches(filterfalse(is_yaml, names), stems), _matches(filter(is_yaml, names), stems)
    return {task: first[task] or last[task] for task in stems}


def is_yaml(name: str) -> bool:
    return name.casefold().removesuffix(".txt").endswith(YAML_SUFFIXES)


def _matches(names: Iterable[str], stems: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    exact = {fold_name(stem): task for task, accepted in stems.items() for stem in accepted}
    prefixes = {f"{stem.casefold()}_": task for task, accepted in stems.items() for stem in accepted}
    named: dict[str, list[str]] = {}
    prefixed: dict[str, list[str]] = {}
    for name in sorted(names):
        stem = file_stem(name).casefold()
        if fold_name(stem) in exact:
            named.setdefault(exact[fold_name(stem)], []).append(name)
        elif _is_data(name) and (fits := [one for one in prefixes if stem.startswith(one)]):
            prefixed.setdefault(prefixes[max(fits, key=len)], []).append(name)
    return {task: named.get(task) or prefixed.get(task, []) for task in stems}


def _is_data(name: str) -> bool:
    return name.casefold().endswith(DATA_SUFFIXES + YAML_SUFFIXES)


def not_text(names: Iterable[str]) -> list[Problem]:
    """For those of these files that are workbooks, documents, archives or arrays."""
    return [Problem("file-type", cause, printable(name)) for name in sorted(names) if (cause := why_not_text(name))]


def assign_files(
    names: Collection[str], stems: Mapping[str, Sequence[str]], required: Sequence[str], suffix: str, binary: str = ""
) -> Assignment:
    """Give each required task its one file. One with the `binary` suffix will do where a task has no text file."""
    assignment, matches = Assignment(), match_files(names, stems)
    data_files = [name for name in names if _is_data(name) and not _BESIDE_THE_ANSWER.match(file_stem(name))]
    if len(required) == 1 and not any(matches.values()):
        candidates = [name for name in data_files if not is_yaml(name)] or data_files or list(names)
        if binary and not data_files:
            candidates = [name for name in names if name.casefold().endswith(binary)] or candidates
        matches[required[0]] = candidates if len(candidates) == 1 else []
    # Each file that is no text, under the name that it would have as text.
    as_text = {f"{name.rpartition('.')[0]}.txt": name for name in names if why_not_text(name)}
    misfits = {task: [as_text[name] for name in found] for task, found in match_files(as_text, stems).items()}
    for task in required:
        matches[task] = matches[task] or [name for name in misfits[task] if binary and name.casefold().endswith(binary)]
        if len(matches[task]) == 1:
            assignment.files[task] = matches[task][0]
        elif matches[task]:
            message = f"task {task} has several files ({listed(matches[task])}); keep one"
            assignment.problems.append(Problem("repeated-file", message))
        elif misfits[task]:
            assignment.problems += not_text(misfits[task])
        else:
            held = f"it holds {listed(names)}" if names else "it is empty"
            message = f"the submission has no file for task {task}; {held}"
            assignment.problems.append(Problem("missing-task", message, f"{task}{suffix}"))
    if not (assignment.files or data_files or any(misfits.values())):
        assignment.problems[:0] = not_text(as_text.values())
    if unread := sorted(set(names).difference(*matches.values())):
        assignment.notes.append(f"{NOT_READ}: {listed(unread)}.")
    return assignment
