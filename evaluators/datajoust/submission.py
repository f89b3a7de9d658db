"""The bytes that a team sent, and which of its files answers which task."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Self

from datajoust.errors import Problem, Refused, Rejected, listed, printable
from datajoust.formats import archives
from datajoust.formats.archives import ORDINARY, Limits
from datajoust.formats.text import Malformed
from datajoust.registry import fold_name

DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".json")
# DataPerf's debugging submissions report their running time in `time_*.txt`.
_BESIDE_THE_ANSWER = re.compile(r"readme$|time_", re.IGNORECASE)


@dataclass(frozen=True)
class Submission:
    """One file, which may be a zip."""

    name: str
    content: bytes = field(repr=False)
    limits: Limits = field(default=ORDINARY, repr=False, compare=False)

    def __post_init__(self) -> None:
        if len(self.content) > self.limits.max_bytes:
            raise _too_large(self.name, self.limits)

    @classmethod
    def open(cls, path: str | os.PathLike[str], limits: Limits = ORDINARY) -> Self:
        """Read a file, a zip or a folder."""
        path = Path(path)
        try:
            if path.is_dir():
                return cls(f"{path.resolve().name}.zip", archives.pack(_read_folder(path, limits)), limits)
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
        path, suffix = Path(path), Path(path).suffix.casefold()
        if suffix in DATA_SUFFIXES and [PurePosixPath(name).suffix == ".json" for name in self.files] != [
            suffix == ".json"
        ]:
            raise Refused(
                f"This submission is {listed(self.files)}. Save it under such a name, as a zip, or as a folder."
            )
        if re.fullmatch(r"\.[a-z]+", suffix) and suffix not in (*DATA_SUFFIXES, ".zip") and not path.is_dir():
            raise Refused(f"A submission is a text file, a zip or a folder, and cannot be saved as {suffix}.")
        if suffix == ".zip":
            files = {path: archives.pack(self.files)}
        else:
            files = {path if suffix in DATA_SUFFIXES else path / name: content for name, content in self.files.items()}
        for target, content in files.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
        return path

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @cached_property
    def files(self) -> dict[str, bytes]:
        try:
            if archives.is_zip(self.content):
                return archives.unpack(self.content, self.limits)
            if self.name.casefold().endswith((".zip", ".gz", ".tgz", ".tar", ".xz", ".7z", ".rar")):
                raise Malformed("file-type", "this is not a zip that can be opened; send a zip or a text file")
        except Malformed as fault:
            raise Rejected(fault.in_file(self.name)) from None
        return {self.name: self.content}


def _too_large(name: str, limits: Limits) -> Rejected:
    return Rejected(Problem("too-large", f"a submission is at most {limits.size}", printable(name)))


def _read_folder(folder: Path, limits: Limits) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    room = limits.max_bytes
    for path in _files_below(folder):
        if len(files) == limits.max_files:
            raise Rejected(archives.too_many_files(limits.max_files).in_file(folder.name))
        room -= path.stat().st_size
        if room < 0:
            raise _too_large(folder.name, limits)
        files[printable(path.relative_to(folder).as_posix(), limit=1000)] = path.read_bytes()
    return files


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
    while path.suffix.casefold() in DATA_SUFFIXES:
        path = PurePosixPath(path.stem)
    return path.name


def match_files(names: Collection[str], stems: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """The files named for each task, from the `stems` that its file may have.

    Where a task has no such file, one named `{stem}_{anything}` will do, as in `task_my-method.txt`.
    """
    exact = {fold_name(stem): task for task, accepted in stems.items() for stem in accepted}
    prefixes = {f"{stem.casefold()}_": task for task, accepted in stems.items() for stem in accepted}
    named: dict[str, list[str]] = {}
    prefixed: dict[str, list[str]] = {}
    for name in sorted(names):
        stem = file_stem(name).casefold()
        if fold_name(stem) in exact:
            named.setdefault(exact[fold_name(stem)], []).append(name)
        elif name.casefold().endswith(DATA_SUFFIXES) and (fits := [one for one in prefixes if stem.startswith(one)]):
            prefixed.setdefault(prefixes[max(fits, key=len)], []).append(name)
    return {task: named.get(task) or prefixed.get(task, []) for task in stems}


def assign_files(
    names: Collection[str], stems: Mapping[str, Sequence[str]], required: Sequence[str], suffix: str
) -> Assignment:
    """Give each required task its one file."""
    assignment, matches = Assignment(), match_files(names, stems)
    if len(required) == 1 and not any(matches.values()):
        data_files = [name for name in names if name.casefold().endswith(DATA_SUFFIXES)]
        candidates = [name for name in data_files if not _BESIDE_THE_ANSWER.match(file_stem(name))] or list(names)
        matches[required[0]] = candidates if len(candidates) == 1 else []
    for task in required:
        if len(matches[task]) == 1:
            assignment.files[task] = matches[task][0]
        elif matches[task]:
            message = f"task {task} has several files ({listed(matches[task])}); keep one"
            assignment.problems.append(Problem("repeated-file", message))
        else:
            held = f"it holds {listed(names)}" if names else "it is empty"
            message = f"the submission has no file for task {task}; {held}"
            assignment.problems.append(Problem("missing-task", message, f"{task}{suffix}"))
    if unread := sorted(set(names).difference(*matches.values())):
        assignment.notes.append(f"Not read, because no task needs it: {listed(unread)}.")
    return assignment
