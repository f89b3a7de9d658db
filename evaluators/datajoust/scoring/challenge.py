"""From a folder's `challenge.yaml` to its tracks and rounds, keeping whatever is sound beside the mistakes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Self

from datajoust.core.errors import InvalidChallenge, Problem, Refused, listed, quoted, suggestion
from datajoust.core.registry import UnknownName, fold_name, one_named
from datajoust.data.files import Files, FolderFiles
from datajoust.data.located_yaml import Document, Location, odd_spaces, parse_yaml, plainly_spaced
from datajoust.data.text import Malformed, decode, faults_in
from datajoust.folder.hosting_spec import ChallengeSpec, RoundSpec
from datajoust.folder.spec import LabelledTask, TaskSpec, TrackSpec
from datajoust.folder.validation import Finding, salvage
from datajoust.scoring.benchmark import BENCHMARKS, benchmark_for
from datajoust.scoring.track import Track

FILE_NAME = "challenge.yaml"
MAX_BYTES = 2**20  # of that file, and of a page
_UNNAMED = {"name": "unnamed"}


@dataclass(frozen=True)
class Challenge:
    """A challenge folder whose `challenge.yaml` is sound."""

    folder: Path
    spec: ChallengeSpec
    tracks: list[Track[Any]]
    rounds: list[RoundSpec]

    @classmethod
    def open(cls, folder: str | PathLike[str]) -> Self:
        parsed = parse_folder(Path(folder))
        if problems := parsed.problems():
            raise InvalidChallenge(*problems)
        assert parsed.header is not None
        files = FolderFiles(Path(folder).absolute())
        tracks = [Track(one.spec, files, parsed.header.kit) for one in parsed.tracks]
        return cls(files.folder, parsed.header, tracks, parsed.rounds)

    @property
    def name(self) -> str:
        return self.spec.name

    def track(self, name: str | None = None) -> Track[Any]:
        """The track of that name. A challenge with one track needs no name."""
        tracks = {track.name: track for track in self.tracks}
        if name is None and len(tracks) > 1:
            raise Refused(f"This challenge has several tracks; name one with --track: {listed(tracks, 50)}.")
        return self.tracks[0] if name is None else one_named(tracks, name, "There is no track")

    def pages(self) -> dict[str, str]:
        """The Markdown of each page that the challenge has."""
        return {page: read_page(FolderFiles(self.folder), name) for page, name in self.spec.pages if name}


def read_page(files: Files, name: str) -> str:
    path = files.path(name)
    if path.stat().st_size > MAX_BYTES:
        raise InvalidChallenge(Problem("too-large", "a page is at most 1 MB", name))
    with faults_in(name, InvalidChallenge):
        return decode(path.read_bytes())


@dataclass
class ParsedTrack:
    spec: TrackSpec
    position: int
    task_positions: list[int]  # where in the file each task of `spec` stands; unsound ones are left out

    def locate(self, location: Location) -> Location:
        if len(location) > 1 and location[0] == "tasks":
            location = ("tasks", self.task_positions[int(location[1])], *location[2:])
        return ("tracks", self.position, *location)


@dataclass
class Parsed:
    document: Document
    header: ChallengeSpec | None = None
    tracks: list[ParsedTrack] = field(default_factory=list)
    rounds: list[RoundSpec] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def problems(self) -> list[Problem]:
        problems = [fault.in_file(FILE_NAME) for fault in self.document.repeated_keys]
        for finding in self.findings:
            message = f"{finding.path}: {finding.message}" if finding.location else finding.message
            problems.append(Problem(finding.rule, message, FILE_NAME, self.document.line(finding.location)))
        return sorted(dict.fromkeys(problems), key=lambda problem: problem.line or 0)


def parse_folder(folder: Path) -> Parsed:
    with faults_in(FILE_NAME, InvalidChallenge):
        parsed = _parse(text := _read_text(folder))
        if parsed.problems() and (odd := odd_spaces(text)):
            # Such a space can shift a whole block, whose every setting would then be blamed.
            others = _parse(plainly_spaced(text)).problems()
            if {(one.rule, one.line) for one in others} != {(one.rule, one.line) for one in parsed.problems()}:
                raise InvalidChallenge(*(fault.in_file(FILE_NAME) for fault in odd), *others)
    return parsed


def _parse(text: str) -> Parsed:
    parsed = Parsed(parse_yaml(text))
    data = parsed.document.data
    stand_ins = _UNNAMED | {"format": 1, "tracks": [None], "rounds": [None]}
    parsed.header, parsed.findings = salvage(ChallengeSpec, data, stand_ins)
    tracks, rounds = _entries(data, "tracks"), _entries(data, "rounds")
    for position, track in enumerate(tracks):
        _parse_track(parsed, position, track)
    track_names = [name for _, name in _names(tracks)]
    for position, entry in enumerate(rounds):
        spec, findings = salvage(RoundSpec, entry, _UNNAMED | {"opens": "1970-01-01T00:00Z"})
        for index, name in enumerate(spec.tracks or [] if spec else []):
            if name not in track_names:
                message = f"there is no track {quoted(name)}; {suggestion(name, track_names)}"
                findings.append(Finding(("tracks", index), "unknown-track", message))
        parsed.findings += [finding.under("rounds", position) for finding in findings]
        parsed.rounds += [spec] if spec else []
    parsed.findings += [*_repeated_names("tracks", tracks), *_repeated_names("rounds", rounds)]
    return parsed


def _read_text(folder: Path) -> str:
    path = folder / FILE_NAME
    if not path.is_file():
        raise Malformed("missing-file", f"{folder} is not a challenge folder: it has no such file")
    if path.stat().st_size > MAX_BYTES:
        raise Malformed("too-large", "the file is larger than 1 MB")
    return decode(path.read_bytes())


def _parse_track(parsed: Parsed, position: int, data: Any) -> None:
    findings = list(_repeated_names("tasks", _entries(data, "tasks")))
    key = "benchmark"
    try:
        if not isinstance(data, dict) or not isinstance(data.get("benchmark"), str):
            raise UnknownName(f"a track needs a benchmark: one of {', '.join(BENCHMARKS.names())}")
        name = BENCHMARKS.canonical(data["benchmark"])
        key = "mode"
        spec_type = benchmark_for(name, data.get("mode")).track_spec
    except UnknownName as error:
        findings.append(Finding((key,), "invalid-value", str(error)))
    else:
        tasks: dict[int, TaskSpec] = {}
        for index, entry in enumerate(_entries(data, "tasks")):
            task, task_findings = salvage(spec_type.task_spec(), entry, _UNNAMED)
            findings += [finding.under("tasks", index) for finding in task_findings]
            tasks |= {index: task} if task else {}
        if not _entries(data, "tasks"):
            findings.append(Finding(("tasks",), "missing-key", "a track needs a list of at least one task"))
        sound = data | {"benchmark": name, "tasks": list(tasks.values())}
        spec, track_findings = salvage(spec_type, sound, _UNNAMED | spec_type.stand_ins)
        findings += track_findings
        if any(finding.location == ("objective",) for finding in track_findings):
            tasks.clear()  # Their labels cannot be judged.
        for index, task in list(tasks.items()):
            if spec and isinstance(task, LabelledTask) and (fault := task.class_fault(spec.objective_type)):
                place = ("tasks", index, "classes")
                findings += [] if any(one.location[:3] == place for one in findings) else [Finding(place, *fault)]
                del tasks[index]
        parsed.tracks += [ParsedTrack(spec.only(list(tasks.values())), position, list(tasks))] if spec and tasks else []
    parsed.findings += [finding.under("tracks", position) for finding in findings]


def _entries(data: Any, key: str) -> list[Any]:
    return data[key] if isinstance(data, dict) and isinstance(data.get(key), list) else []


def _names(entries: list[Any]) -> list[tuple[int, str]]:
    names = (entry.get("name") if isinstance(entry, dict) else None for entry in entries)
    return [(position, name) for position, name in enumerate(names) if isinstance(name, str)]


def _repeated_names(key: str, entries: list[Any]) -> Iterable[Finding]:
    seen = set()
    for position, name in _names(entries):
        if fold_name(name) in seen:
            yield Finding((key, position, "name"), "repeated-name", f"two {key} are named {quoted(name)}")
        seen.add(fold_name(name))
