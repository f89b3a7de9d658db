"""`datajoust check`: every mistake in a folder at once."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from datajoust.errors import InvalidChallenge, Problem
from datajoust.folder.challenge import read_page
from datajoust.folder.files import Files, FolderFiles
from datajoust.folder.parsing import Parsed, parse_folder
from datajoust.folder.row_checks import findings_of
from datajoust.folder.spec import Pages, named_files
from datajoust.folder.validation import Finding
from datajoust.track import Track


def check_folder(folder: str | PathLike[str]) -> list[Problem]:
    try:
        parsed = parse_folder(Path(folder))
    except InvalidChallenge as error:
        return list(error.problems)
    files = FolderFiles(Path(folder))
    pages = parsed.header.pages if parsed.header else Pages()
    for stage in (
        _missing_files(parsed, files),
        _check_data(parsed, files),
        _exposed_files(parsed, pages, files),
    ):
        # A value that is already reported was replaced or is unreadable; what follows from that is noise.
        reported = [finding.location for finding in parsed.findings if finding.rule != "shared-rows"]
        parsed.findings += [finding for finding in stage if not _follows_from(finding, reported)]
    for page, name in pages:
        try:
            if name:
                read_page(files, name)
        except InvalidChallenge as error:
            parsed.findings += findings_of(error, "pages", page)
    return parsed.problems()


def _follows_from(finding: Finding, reported: list[tuple[str | int, ...]]) -> bool:
    if finding.rule == "shared-rows":
        return False
    return any(location[: len(finding.location)] == finding.location for location in reported)


def _missing_files(parsed: Parsed, files: Files) -> Iterator[Finding]:
    for track in parsed.tracks:
        for location, name in named_files(track.spec):
            if not files.has(name):
                yield Finding(track.locate(location), "missing-file", f"there is no file {name} in the folder")


def _check_data(parsed: Parsed, files: Files) -> Iterator[Finding]:
    for entry in parsed.tracks:
        track = Track(entry.spec, files)
        for finding in track.benchmark.check(track):
            yield Finding(entry.locate(finding.location), finding.rule, finding.message)


def _exposed_files(parsed: Parsed, pages: Pages, files: Files) -> Iterator[Finding]:
    """Files that one place hides and another hands to participants."""
    tracks = [Track(entry.spec, files) for entry in parsed.tracks]
    shown = {name: f"the {page} page" for page, name in pages if name}
    shown |= {name: f"track {track.name}" for track in tracks for name in track.visible_files}
    for entry, track in zip(parsed.tracks, tracks, strict=True):
        hidden = track.benchmark.hidden_files(track.spec)
        for location, name in named_files(entry.spec):
            if name in hidden and name in shown:
                message = f"{name} must stay hidden, but {shown[name]} gives it to participants"
                yield Finding(entry.locate(location), "exposed-file", message)
