"""How a dataset lies in its files: in shards, and in splits of its own for training and for testing."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from datajoust.core.errors import Refused, listed, printable
from datajoust.data.archives import is_litter
from datajoust.data.folder_names import OTHER, TRAIN, UNCLEAR, is_part, split_of, splits_of, words_of
from datajoust.data.text import decode, faults_in
from datajoust.prepare.sources.labelled import SourceRows

_DEEPEST = 8
_LARGEST_LIST = 2**28
_TEST_LIST = re.compile(r"(?i)test(ing)?[ _-]?(list|files)?\.txt")
_LIST_THEM = "List the test files by name in a test.txt, one a line, or give --resplit to split all rows anew."
_MOST_LISTS = 20  # More are notes on single files.
_LIST_SUFFIXES = (".txt", ".tsv", ".csv", ".lst", ".list", ".json", ".jsonl", ".mat")


def require_one_dataset(names: Sequence[str]) -> None:
    """A repository often holds several versions of its rows, each with splits of its own."""
    homes = {
        "/".join(part for part in posixpath.dirname(name).split("/") if not is_part(part))
        for name in names
        if any(map(split_of, name.split("/")))
    }
    if len(homes) > 1:
        found = listed(sorted(home or "." for home in homes))
        raise Refused(f"There are several datasets here, in the folders {found}. Give one of them as SOURCE.")


def joined(shards: dict[str, SourceRows]) -> SourceRows:
    """A row is of the split that its shard is named for, or else of the one that it names itself."""
    rows, splits = SourceRows(), []
    for (name, shard), split in zip(shards.items(), splits_by_paths(list(shards)), strict=True):
        if shard.groups is not None or rows.groups is not None:
            rows.groups = rows.groups or [""] * len(rows.labels)
            rows.groups += shard.groups or [""] * len(shard.labels)
        rows.subgroups = (rows.subgroups or []) + (shard.subgroups or [""] * len(shard.labels))
        if shard.labels and not any(shard.labels) and any(any(other.labels) for other in shards.values()):
            rows.notes.append(f"{printable(name)} has no labels, so its rows are left out.")
        rows.origins += shard.origins
        rows.labels += shard.labels
        splits += [split or own for own in shard.splits or [""] * len(shard.labels)]
        rows.left_out |= shard.left_out
        rows.declared |= shard.declared
    rows.splits = splits if is_division(splits) else None
    return rows


def names_below(root: Path, left_out: dict[str, str]) -> list[str]:
    def unreadable(error: OSError) -> None:
        left_out[printable(os.path.relpath(error.filename, root), 4096)] = error.strerror or "cannot be read"

    names, entered = [], set()
    # A class's folder is often a link.
    for parent, folders, files in os.walk(root, onerror=unreadable, followlinks=True):
        below, place = Path(parent).relative_to(root), Path(parent).resolve()
        if place in entered:
            left_out[printable(below.as_posix(), 4096)] = "a link to a folder that is read already"
            folders.clear()
            continue
        entered.add(place)
        folders[:] = sorted(name for name in folders if not is_litter(name))
        prefix = f"{below.as_posix()}/" if below.parts else ""
        names += [prefix + name for name in files if not is_litter(name)]
    return sorted(names)


def splits_by_paths(paths: Sequence[str]) -> list[str]:
    """By the level of folders, or the files' names, that tells splits apart for most of the paths."""
    best = [""] * len(paths)
    folders = [path.rpartition("/")[0] for path in paths]
    parts = {folder: folder.split("/") for folder in set(folders)}
    for depth in range(min(_DEEPEST, max(map(len, parts.values()), default=0))):
        at_depth = {folder: one[depth] if depth < len(one) else "" for folder, one in parts.items()}
        best = _better(best, [at_depth[folder] for folder in folders])
    return best if any(best) else _better(best, [re.sub(r"^.*/|\d{3,}", "", path) for path in paths])


def _better(best: list[str], names: list[str]) -> list[str]:
    splits = splits_of(names)
    found = [splits[name] for name in names]
    return found if is_division(found) and found.count("") < min(len(found) / 2, best.count("")) else best


def is_division(splits: Iterable[str]) -> bool:
    return len(set(splits) - {"", OTHER}) > 1


def splits_by_lists(root: Path, everything: Iterable[str], names: Sequence[str]) -> dict[str, str]:
    """Of these images or clips, those that a file such as `testing_list.txt`, `test.tsv` or `splits.csv` names."""
    lists = _split_lists(everything)
    rows, splits = _rows_by_ending(names) if lists else {}, {}
    # Training comes first, so that a `trainval` list yields to the list that is held out.
    for name in sorted(lists, key=lambda name: lists[name] != TRAIN):
        for row, others in _listed_rows(root / name, rows):
            splits[names[row]] = lists[name] or _split_among(others)
    return splits


def _split_among(cells: list[str]) -> str:
    known = (split_of(cell) for cell in cells if len(words_of(cell)) == 1)
    return next(filter(None, known), UNCLEAR + cells[-1] if cells else "")


def require_lists_read(everything: Iterable[str], splits: Iterable[str]) -> None:
    """Rows that a dataset's authors kept apart must not meet because their lists have an unknown form."""
    lists = _split_lists(everything)
    # A lone `test.csv` often lists files that were published without labels, and are not here.
    has_test_list = any(_TEST_LIST.fullmatch(posixpath.basename(name)) for name in lists)
    if ("" in lists.values() or is_division(lists.values()) or has_test_list) and not any(splits):
        fault = f"The data seems to have splits of its own in {listed(lists)}, but they name no file with a split."
        raise Refused(f"{fault} {_LIST_THEM}")


def _split_lists(everything: Iterable[str]) -> dict[str, str]:
    """Each with its split. That is empty for a file which gives the split of each row."""
    lists = {}
    for name in everything:
        if (base := posixpath.basename(name)).casefold().endswith(_LIST_SUFFIXES):
            words = set(words_of(base))
            is_of_all = words & {"splits", "partition"} or ("split" in words and not split_of(base))
            if is_of_all or split_of(base):
                lists[name] = "" if is_of_all else split_of(base)
    return lists if len(lists) <= _MOST_LISTS else {}


def _listed_rows(path: Path, rows: dict[str, int | None]) -> Iterator[tuple[int, list[str]]]:
    """The row that each line names, and the line's other cells."""
    if path.suffix.casefold() == ".mat" or not path.is_file() or path.stat().st_size > _LARGEST_LIST:
        return
    with faults_in(path.name, lambda fault: Refused(f"{fault}\n{_LIST_THEM}")):
        text = decode(path.read_bytes())
    for line in text.split("\n"):
        cells = [cell.strip(' "') for cell in (line, *re.split(r"[\t,;| ]", line))]
        # A bare name comes first on its line, and a short number is more likely a label or a position.
        bare = [] if re.fullmatch(r"\d{0,4}", cells[1]) else [cells[1]]
        named = [*(cell for cell in cells[:4] if "." in cell or "/" in cell), *bare]
        cell = next((cell for cell in named if _ending(cell) in rows), None)
        if cell is not None and (row := rows[_ending(cell)]) is not None:
            yield row, [other for other in cells[1:] if other not in ("", cell)]


def _ending(path: str) -> str:
    return re.sub(r"\.[A-Za-z]\w{1,3}$", "", path.replace("\\", "/").removeprefix("./"))


def _rows_by_ending(names: Sequence[str]) -> dict[str, int | None]:
    """None for an ending that several names have."""
    rows: dict[str, int | None] = {}
    for row, name in enumerate(names):
        parts = _ending(name).split("/")
        for ending in ("/".join(parts[start:]) for start in range(len(parts))):
            rows[ending] = None if ending in rows else row
    return rows
