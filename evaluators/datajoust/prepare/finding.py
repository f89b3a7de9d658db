"""The labelled images or clips in an organizer's folder."""

import os
import re
from pathlib import Path

from datajoust.errors import Refused, listed, printable, quoted
from datajoust.formats import labelled_files
from datajoust.formats.archives import is_litter
from datajoust.formats.file_kinds import FileKind
from datajoust.formats.labelled_files import LabelledFile
from datajoust.formats.labels import fold_label
from datajoust.prepare.labelled import Labelled
from datajoust.prepare.options import Options

_COMMON_VOICE = "validated.tsv"


def find_files(source: Path, kind: FileKind, options: Options) -> tuple[Path, Labelled]:
    """`source` is a folder or a listing. Returns the folder that the files' names count from."""
    if not source.exists():
        raise Refused(f"There is no folder or file {source}.")
    root, rows = source if source.is_dir() else source.parent, Labelled([], [])
    everything = _names_below(root, rows.left_out)
    names = [name for name in everything if labelled_files.is_of_kind(name, kind)]
    listings = labelled_files.listings_among(everything) or [
        name for name in everything if name.rpartition("/")[2].casefold() == _COMMON_VOICE
    ]
    listings = [source.name] if not source.is_dir() else [] if options.names else listings
    if listings:
        files = _from_listings(root, listings, everything, kind, options, rows)
    elif options.label or options.group:
        raise Refused(f"--label and --group name columns of a metadata.csv, and none is read in {source}. See --names.")
    else:
        files = _from_paths(source, names, kind, options.names, rows)
        rows.left_out |= {_shown(name): f"not a known kind of {kind.noun}" for name in sorted({*everything} - {*names})}
    files.sort(key=lambda file: file.name)
    rows.origins, rows.labels = [file.name for file in files], [file.label for file in files]
    if any(file.group is not None for file in files):
        rows.groups = [(file.group or "").casefold() for file in files]
    rows.leave_out_incomplete()
    return root, rows


def _shown(name: str) -> str:
    return printable(name, 4096)


def _names_below(root: Path, left_out: dict[str, str]) -> list[str]:
    def unreadable(error: OSError) -> None:
        left_out[_shown(os.path.relpath(error.filename, root))] = error.strerror or "cannot be read"

    names, entered = [], set()
    # A class's folder is often a link.
    for parent, folders, files in os.walk(root, onerror=unreadable, followlinks=True):
        below, place = Path(parent).relative_to(root), Path(parent).resolve()
        if place in entered:
            left_out[_shown(below.as_posix())] = "a link to a folder that is read already"
            folders.clear()
            continue
        entered.add(place)
        folders[:] = sorted(name for name in folders if not is_litter(name))
        prefix = f"{below.as_posix()}/" if below.parts else ""
        names += [prefix + name for name in files if not is_litter(name)]
    return sorted(names)


def _from_listings(
    root: Path, listings: list[str], names: list[str], kind: FileKind, options: Options, rows: Labelled
) -> list[LabelledFile]:
    if options.names:
        raise Refused("Give either a listing or --names.")
    found = labelled_files.by_listings(
        listings, names, lambda name: (root / name).read_bytes(), label=options.label, group=options.group
    )
    if faults := [problem for problem in found.problems if problem.rule != "missing-file"]:
        raise Refused("\n".join(map(str, faults[:20])))
    rows.left_out |= {f"{problem.file}, line {problem.line}": problem.message for problem in found.problems}
    unlisted = (name for name in found.unlisted if labelled_files.is_of_kind(name, kind))
    rows.left_out |= dict.fromkeys(map(_shown, unlisted), f"not in {listed(listings, 3)}")
    return found.files


def _from_paths(
    source: Path, names: list[str], kind: FileKind, pattern: str | None, rows: Labelled
) -> list[LabelledFile]:
    files = labelled_files.by_folders(names)
    if pattern:
        expression = _expression(pattern)
        matches = {file: expression.search(file.name.rpartition(".")[0]) for file in files}
        rows.left_out |= {_shown(file.name): "its name does not fit --names" for file in files if not matches[file]}
        parts = {file: found.groupdict() for file, found in matches.items() if found}
        files = [LabelledFile(file.name, one.get("label", file.label), one.get("group")) for file, one in parts.items()]
    if pattern and "{label}" in pattern:
        return files
    rows.left_out |= {_shown(file.name): "not in a class's folder" for file in files if not file.label}
    if len(folders := sorted({file.label for file in files if file.label})) < 2:
        raise Refused(
            f"{source} needs a subfolder of {kind.noun}s for each of at least two classes, such as "
            f"cat/1{kind.example} and dog/1{kind.example}, or a metadata.csv, or --names. "
            f"Subfolders with {kind.noun}s: {listed(folders) or 'none'}."
        )
    seen: dict[object, str] = {}
    for folder in folders:
        if (other := seen.setdefault(fold_label(folder), folder)) != folder:
            raise Refused(f"The folders {quoted(other)} and {quoted(folder)} name one class; merge them.")
    return [file for file in files if file.label]


def _expression(pattern: str) -> re.Pattern[str]:
    """It matches the end of a path without its suffix."""
    fields = {"{label}": "(?P<label>[^/]+?)", "{group}": "(?P<group>[^/]+?)", "*": "[^/]*?"}
    pieces = re.split(r"(\{[^{}]*\}|\*)", re.sub(r"\.([A-Za-z][A-Za-z0-9]{1,3}|\*)$", "", pattern))
    named = [piece for piece in pieces if piece.startswith("{")]
    if not named or len(set(named)) < len(named) or not set(named) <= fields.keys():
        raise Refused("--names needs {label}, {group} or both, once each, as in '{label}_{group}_*'.")
    return re.compile(f"(?:^|/){''.join(fields.get(piece) or re.escape(piece) for piece in pieces)}$")
