"""What only the organizer can say of their labels. Each question names the options that answer it."""

import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal

from datajoust.core.errors import Refused, counted, listed, printable, quoted, suggestion
from datajoust.data import folder_names
from datajoust.data.labels import class_name, fold_label, items_of, parse_number

_MISSING = re.compile(r"(?i:n[./]?a\.?|#n/a|#\w+(/0)?[!?]|nan|null|<na>|<?nil>?|\\n)|None|[?.]|--|[\u2013\u2014]")
_NO_NUMBER = re.compile(r"(?i)none|missing|unknown|-|\?+")  # Among words, these are ordinary classes.
_UNLABELLED = re.compile(r"(?i)_*(unlabell?ed|unsup|no[ _-]?label)_*")
HIGH_SENTINELS = (99, 255, 999, 9999, 65535)
_MARKS = re.compile(r"[^\w\s]+|_+| and ")
_FOR_LISTS = re.compile(r"[|;\u3001\uff0c\uff1b]|([|;:#@~^])\1+")  # These are rare within a name.
_MOST_MARKS = 8
_MOST_SHOWN = 12


def read_relabelling(given: Mapping[str, str] | Sequence[str], labels: Collection[str]) -> dict[str, str]:
    """From `OLD=NEW` texts or a mapping. A label may itself hold `=`, so the labels decide where a text divides."""
    if isinstance(given, Mapping):
        options = {old: [(old, new or "")] for old, new in given.items()}
    else:
        options = {one: [(one[: at.start()], one[at.end() :]) for at in re.finditer("=", one)] for one in given}
    found: dict[str, str] = {}
    for text, readings in options.items():
        if not (known := [(class_name(old), class_name(new)) for old, new in readings if class_name(old) in labels]):
            advice = suggestion(readings[0][0], filter(None, labels)) if readings else "write OLD=NEW"
            raise Refused(f"--relabel {quoted(text)} begins with no label of the data; {advice}")
        old, new = known[-1]
        if found.setdefault(old, new) != new:
            raise Refused(f"--relabel gives {quoted(old)} two new names.")
    return found


def relabel_flag(old: str, new: str = "") -> str:
    return f"--relabel {printable(shlex.quote(f'{old}={new}'), 420)}"


def several_labels(counts: Counter[str]) -> Iterator[str]:
    if cells := [label for label in counts if len(items_of(label) or ()) > 1] or _combinations(counts):
        yield (
            f"This is multi-label data: {counted(sum(counts[cell] for cell in cells), 'row has', 'rows have')} several "
            f"labels, such as {quoted(cells[0])}. Give --objective multilabel, name another column with --label, or "
            "give --keep-labels to make each combination a class."
        )


def _combinations(labels: Collection[str]) -> list[str]:
    """Labels that are made of other labels, such as `joy|fear` or `joy::fear`."""
    return _joined_by(separator, labels) if (separator := separator_among(labels)) else []


def separator_among(labels: Collection[str]) -> str:
    """The mark that seems to join labels within some of these. Empty where none does."""
    words = [label for label in labels if parse_number(label) is None]
    marks = Counter(mark for label in words for mark in _MARKS.findall(label))
    separators = dict.fromkeys([*(mark for mark, _ in marks.most_common(_MOST_MARKS)), *"|;,/+& "])
    return next((separator for separator in separators if _joined_by(separator, labels)), "")


def _joined_by(separator: str, labels: Collection[str]) -> list[str]:
    is_for_lists = bool(_FOR_LISTS.fullmatch(separator))
    bare = {label: label.strip(separator) if is_for_lists else label for label in labels}
    parts = {label: {part.strip() for part in bare[label].split(separator)} for label in labels}
    joined = [label for label, found in parts.items() if len(found) > 1 and "" not in found]
    if made := [label for label in joined if all(part in labels for part in parts[label])]:
        return made
    uses = Counter(part for found in parts.values() for part in found)
    shared = [label for label in joined if all(uses[part] > 1 for part in parts[label])]
    if is_for_lists and (found := shared or [one for one in joined if not parts[one].isdisjoint(labels)]):
        return found
    is_terse = is_for_lists or (separator == "," and not any(", " in label for label in joined))
    lists = [label for label in joined if not re.search(r"\d,\d", label)]
    if is_terse and lists and len(set(map(len, parts.values()))) > 1:
        return lists
    if separator == "," and (found := [label for label in shared if parse_number(label) is None]):
        return found
    # Names such as `tomato early blight` share words too, but tags make far more combinations.
    is_varied = len(uses) * (1 if is_for_lists or separator in ",/+&" else 2) < len(labels)
    return shared if is_varied and len({len(parts[one]) for one in shared}) > 1 else []


def perhaps_missing(counts: Counter[str], settled: Collection[str], *, are_folders: bool) -> Iterator[str]:
    """Nobody names a folder `NA` for want of a label, but programs write that in a cell."""
    numbers = {label: number for label in counts if (number := parse_number(label)) is not None}
    values = set(numbers.values())
    # As -1 and 1 are, or a scale from -2 to 2. Beside 0 and 1, a -1 may be either.
    is_scale = len(numbers) == len(counts) and values == {-one for one in values} and values != {-1, 0, 1}
    negative = [] if is_scale else [label for label, number in numbers.items() if number < 0]
    words = [one for one in counts if _UNLABELLED.fullmatch(one) or (not are_folders and _MISSING.fullmatch(one))]
    if len(numbers) > 1:
        words += [one for one in counts if _NO_NUMBER.fullmatch(one) and one not in words]
    highest = sorted(values)[-2:]
    if len(values) > 2 and highest[1] in HIGH_SENTINELS and 0 < 4 * highest[0] < highest[1]:
        words += [label for label, number in numbers.items() if number == highest[1]]
    for label in [*words, *(negative if len(negative) == 1 else filter(is_sentinel, negative))]:
        if label not in settled:
            yield (
                f"{quoted(label)}, in {counted(counts[label], 'row')}, may be a class or may mean that there is no "
                f"label. Give {relabel_flag(label)} to leave those rows out, or --keep-labels to keep it as a class."
            )


def is_sentinel(label: str) -> bool:
    return bool(re.fullmatch(r"-(10*|9+)([.,]0+)?", label))


def _likeness(label: str) -> str | Decimal:
    visible = "".join(char for char in label if unicodedata.category(char) != "Cf")
    bare = re.sub(r"^(b(?=')|[\s'\"`_*\u00a1\u00bf\u2018\u201c])+|(?:[^\w+\-#%)\]]|_)+$", "", visible) or label
    return fold_label(re.sub(r"(?<=\w)[ _-]+(?=\w)", " ", bare) if parse_number(bare) is None else bare)


def alike_spellings(counts: Counter[str]) -> list[list[str]]:
    """Sets that differ only in case, in marks, or in how a number is written. Each has its commonest first."""
    alike: dict[object, list[str]] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], len(label), label)):
        alike.setdefault(_likeness(label), []).append(label)
    return [one for one in alike.values() if len(one) > 1]


def spelled_alike(counts: Counter[str], settled: Collection[str], keywords: Sequence[str]) -> Iterator[str]:
    """Beside keywords, only theirs matter: all other labels become one class anyway."""
    wanted = set(map(_likeness, keywords))
    sets = [one for one in alike_spellings(counts) if not wanted or _likeness(one[0]) in wanted]
    sets = [one for one in sets if not set(one).issubset(settled)]
    if sets:
        shown = [min(one, key=len) if len(set(map(fold_label, one))) > 1 else one[0] for one in sets[:_MOST_SHOWN]]
        flags = [
            relabel_flag(label, kept) for kept, one in zip(shown, sets, strict=False) for label in one if label != kept
        ]
        names = "; ".join(" and ".join(map(quoted, one)) for one in sets[:_MOST_SHOWN])
        more = f", and {len(sets) - _MOST_SHOWN:,} more" if len(sets) > _MOST_SHOWN else ""
        yield (
            f"These labels may be spellings of one class, or different classes: {names}{more}. "
            f"Give {' '.join(flags)} to merge them, or --keep-labels to keep them apart."
        )


def doubtful_folders(subfolders: Mapping[str, set[str]]) -> Iterator[str]:
    """`subfolders` has those of each folder that would be a class."""
    keep = "If they are the classes, give --keep-labels."
    parts = sorted(filter(folder_names.is_part, subfolders))
    divided = [one for one in parts if len(folder_names.words_of(one)) == 1 and len(_plain(subfolders[one])) > 1]
    strays = list(filter(folder_names.is_only_a_split, parts)) if len(subfolders) > 2 else []
    if folder_names.are_splits(parts) and 2 * len(parts) >= len(subfolders) and not divided:
        yield (
            f"The folders {listed(parts)} look like splits, with no folders of classes below them, so the files have "
            f"no labels. Give a listing of the labels as SOURCE, or --names if the files' names hold them. {keep}"
        )
    elif helpers := divided or sorted(filter(folder_names.is_container, subfolders)) or strays:
        others = sorted(set(subfolders).difference(helpers))
        yield (
            f"The labels would be the folders {listed([*helpers, *others])}, of which {listed(helpers)} may be no "
            f"class. Give the folder that holds the classes as SOURCE, or move the others out of it. {keep}"
        )
    elif mixed := [one for one, below in subfolders.items() if _has_annotations(below)]:
        inner = min(subfolders[mixed[0]], key=lambda name: (not folder_names.is_container(name), name))
        yield (
            f"The folder {quoted(mixed[0])} holds {listed(sorted(subfolders[mixed[0]]))}, which may not all be rows. "
            f"Give --names '{{label}}/{printable(inner)}/*' to read only those, or --keep-labels to read all."
        )
    elif len(shared := set.intersection(*map(_plain, subfolders.values()))) > 1 and len(subfolders) > 1:
        yield (
            f"Each of the folders {listed(sorted(subfolders), 5)} holds {listed(sorted(shared), 5)}, so either may be "
            "the labels. Give --names '{label}/*' for the inner ones, or --keep-labels for the outer ones. "
            "If the outer ones are splits, name them train and test."
        )


def _plain(names: set[str]) -> set[str]:
    return {name for name in names if not folder_names.is_part(name) and not folder_names.is_container(name)}


def _has_annotations(names: set[str]) -> bool:
    return len(names) > 1 and any(map(folder_names.holds_annotations, names))
