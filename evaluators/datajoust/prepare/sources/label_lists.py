"""An organizer's multi-label data, as lists, as `a|b` or with another mark between a row's classes."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from datajoust.core.errors import Refused, quoted, suggestion
from datajoust.data.labels import NO_CLASS, SEPARATOR, ClassNumbers, fold_label, items_of, names_in
from datajoust.prepare.sources.questions import separator_among


def classes_by_label(labels: Collection[str]) -> dict[str, list[str]]:
    """The classes that each of these labels names. Lists of 0 and 1 have one entry for each class."""
    lists = {label: items for label in labels if (items := items_of(label)) is not None}
    if len(lists) == len(labels) and _are_flags(lists.values()):
        return {label: [str(n) for n, item in enumerate(items) if fold_label(item)] for label, items in lists.items()}
    plain = [label for label in labels if label not in lists]
    marks = [mark for mark in (SEPARATOR, ";", "::", ",") if any(mark in label for label in plain)]
    # A hyphen or an underscore is far likelier to be part of a name, as in `money-fx`.
    separator = marks[0] if marks else separator_among([re.sub("[-_.]", "x", label) for label in plain]) or SEPARATOR
    found = {label: names_in(label, separator) for label in labels}
    if not any(len(names) > 1 for names in found.values()):
        advice = f"Join a row's classes with {SEPARATOR}, or name columns of 0 and 1 with --label A,B,C."
        raise Refused(f"No row has several labels, so this is not multi-label data. {advice}")
    return found


def _are_flags(lists: Collection[list[str]]) -> bool:
    are_bits = all(fold_label(one) in (0, 1) for items in lists for one in items)
    return are_bits and len(set(map(len, lists))) == 1 and any(len(set(items)) < len(items) for items in lists)


def joined(names: Sequence[str], renamed: Mapping[str, str], kept: Collection[str]) -> str:
    """One row's label. Where `kept` is not empty, all other classes are dropped."""
    final = {name for one in names if (name := renamed.get(one, one)) and (not kept or name in kept)}
    for name in final:
        if names_in(name) != [name]:
            raise Refused(f"The class {quoted(name)} would be read as a list of classes. Rename it with --relabel.")
    return SEPARATOR.join(sorted(final)) or NO_CLASS


def class_counts(labels: Sequence[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for label, count in Counter(labels).items():
        counts.update(dict.fromkeys(names_in(label), count))
    return counts


def named_classes(keywords: Sequence[str], classes: Sequence[str]) -> set[str]:
    known, chosen = ClassNumbers(classes), set()
    for keyword in keywords:
        if (number := known.find(keyword)) is None:
            raise Refused(f"No row is labelled with the keyword {quoted(keyword)}; {suggestion(keyword, classes)}")
        chosen.add(classes[number])
    return chosen
