"""An organizer's rows by origin, label, group and split, and what their labels make: classes or numbers."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from datajoust.arrays import Ints, Labels
from datajoust.core.errors import Refused, counted, listed, printable, quoted
from datajoust.data.folder_names import TEST, TRAIN, UNCLEAR, VALIDATION
from datajoust.data.labels import NO_CLASS, NONTARGET, class_name, distinct_names, items_of, names_in
from datajoust.data.tables.columns import is_missing
from datajoust.objectives import DEFAULT_OBJECTIVE, OBJECTIVES
from datajoust.prepare.datasets import OWN_SPLITS
from datajoust.prepare.options import Options
from datajoust.prepare.sources import label_lists, measurements, questions

MAX_CLASSES = 1000
MAX_NAME = 200
_FEWEST_STRATA = 5  # Without one class a row, there must be rows enough for this many classes.
_RESPLIT = "--resplit to split all rows anew"


@dataclass
class SourceRows:
    origins: list[str] = field(default_factory=list)  # a file, or a place in a table
    labels: list[str] = field(default_factory=list)
    groups: list[str] | None = None
    subgroups: list[str] | None = None
    splits: list[str] | None = None  # the dataset's own
    left_out: dict[str, str] = field(default_factory=dict)  # origin, and why
    notes: list[str] = field(default_factory=list)
    declared: set[str] = field(default_factory=set)  # labels that the data itself lists as its classes
    subfolders: dict[str, set[str]] | None = None  # of each label, where the labels are folders
    objective: str = DEFAULT_OBJECTIVE  # `settle` decides it
    separator: str = ","  # of the table that holds the labels

    def leave_out(self, reasons: Mapping[int, str]) -> list[int]:
        """Returns the rows that stay."""
        self.left_out |= {printable(self.origins[row], 4096): reason for row, reason in sorted(reasons.items())}
        kept = [row for row in range(len(self.labels)) if row not in reasons]
        self.origins, self.labels = [self.origins[row] for row in kept], [self.labels[row] for row in kept]
        self.groups, self.subgroups, self.splits = (
            None if cells is None else [cells[row] for row in kept]
            for cells in (self.groups, self.subgroups, self.splits)
        )
        return kept

    def name_classes(self, by_number: Sequence[str]) -> None:
        """Where all the labels are numbers that have a name."""
        names = {str(number): name for number, name in enumerate(distinct_names(by_number))}
        if names.keys() >= set(self.labels) - {"", "-1"}:
            self.labels, self.declared = [names.get(label, label) for label in self.labels], set(names.values())

    def settle(self, options: Options) -> list[int]:
        """Give each row its final label and split, or ask what the data does not say. Returns the rows that stay."""
        names = {label: _plain(label) for label in set(self.labels)}
        self.labels = [names[label] for label in self.labels]
        self.objective = self._objective(options)
        kind = OBJECTIVES.get(self.objective)
        is_multilabel = kind.has_classes and not kind.has_one_class_a_row
        renamed = self._join_classes(options) if is_multilabel else self._rename(options, are_classes=kind.has_classes)
        if options.slice and not any(self.subgroups or ()):
            raise Refused(f"No row has a value of {quoted(options.slice)}, which --slice names.")
        if self.groups is not None:  # In doubt they are one, which keeps more rows together.
            self.groups = [class_name(group).casefold() for group in self.groups]
        # A row of an unknown group might be of one that is being tested.
        reasons = {row: "no group" for row, group in enumerate(self.groups or []) if not group}
        kept = self.leave_out(reasons | {row: "no label" for row, label in enumerate(self.labels) if not label})
        settled = {*map(_plain, self.declared), *(old for old, new in renamed.items() if old == new)}
        if not kind.has_classes:
            asked = measurements.perhaps_sentinels(self.labels, settled)
            self.labels = measurements.plainly_written(kind(), self.labels, self.origins, self.separator)
        elif is_multilabel:
            asked = questions.spelled_alike(label_lists.class_counts(self.labels), settled, ())
        else:
            asked = self._questions(settled, options.keywords)
        if not options.keep_labels and (open_questions := list(asked)):
            raise Refused("\n".join(open_questions))
        self._settle_splits(options.resplit)
        return kept

    def _objective(self, options: Options) -> str:
        if options.objective:
            return OBJECTIVES.canonical(options.objective)
        if self.objective != DEFAULT_OBJECTIVE or options.keep_labels or options.keywords:
            return self.objective
        if self.declared or self.subfolders is not None:
            return self.objective
        if not measurements.are_measurements(self.labels, is_usual_column=options.label is None):
            return self.objective
        found = f"The labels are {len(set(self.labels)):,} different numbers, so the objective is regression."
        self.notes.append(f"{found} If they are classes, give --objective classification.")
        return "regression"

    def _rename(self, options: Options, *, are_classes: bool) -> dict[str, str]:
        """Returns what `--relabel` renamed."""
        names = {label: label if are_classes or not is_missing(label) else "" for label in set(self.labels)}
        lists = {label: items_of(name) for label, name in names.items() if name}
        if not options.keep_labels and all(items is not None and len(items) < 2 for items in lists.values()):
            names |= {label: "".join(items or ()) for label, items in lists.items()}
        renamed = questions.read_relabelling(options.relabel, set(names.values()))
        self.labels = [renamed.get(names[label], names[label]) for label in self.labels]
        return renamed

    def _join_classes(self, options: Options) -> dict[str, str]:
        """Write each row's classes as `a|b`. `--relabel` renames classes here, and `--keywords` drops the others."""
        lists = label_lists.classes_by_label({label for label in set(self.labels) if not is_missing(label)})
        known = {name for names in lists.values() for name in names}
        renamed = questions.read_relabelling(options.relabel, {*known, ""})
        kept = label_lists.named_classes(options.keywords, sorted({renamed.get(one, one) for one in known} - {""}))
        joined = {label: label_lists.joined(names, renamed, kept) for label, names in lists.items()}
        empty = renamed.get("") and label_lists.joined(names_in(renamed[""]), renamed, kept)
        self.labels = [joined.get(label, empty or "") for label in self.labels]
        if (count := self.labels.count("")) and "" not in renamed:
            keep, drop = (questions.relabel_flag("", new) for new in (NO_CLASS, ""))
            raise Refused(
                f"An empty label, in {counted(count, 'row')}, may mean that the row is of no class, or that nobody "
                f"labelled it. Give {keep} to keep those rows as of no class, or {drop} to leave them out."
            )
        return renamed

    def _questions(self, settled: Collection[str], keywords: Sequence[str]) -> Iterator[str]:
        counts, below = Counter(self.labels), {_plain(name): one for name, one in (self.subfolders or {}).items()}
        if folders := {name: one for name, one in below.items() if name in counts and name not in settled}:
            yield from questions.doubtful_folders(folders)
        open_counts = Counter({label: count for label, count in counts.items() if label not in settled})
        if self.subfolders is None and (several := list(questions.several_labels(open_counts))):
            yield from several
        elif len(counts) <= 2 * MAX_CLASSES or keywords:
            yield from questions.perhaps_missing(counts, settled, are_folders=self.subfolders is not None)
            yield from questions.spelled_alike(counts, settled, keywords)

    def _settle_splits(self, resplit: bool) -> None:
        if not resplit and (unclear := sorted({one[1:] for one in self.splits or [] if one.startswith(UNCLEAR)})):
            advice = f"Write train, validation or test there, or give {_RESPLIT}."
            raise Refused(f"The data's column of splits holds {listed(unclear)}, which may be for testing. {advice}")
        given = [split if split in OWN_SPLITS else "" for split in self.splits or []]
        held = [split for split in OWN_SPLITS if split in given or (split == TRAIN and "" in given)]
        if resplit or len(held) < 2:
            self.splits = None
            return
        if self.groups is not None:
            given = _by_group(self.groups, given)
        given = [split or TRAIN for split in given]
        found = ", ".join(f"{given.count(split):,} {split}" for split in held)
        self.notes.append(f"The data's own splits are kept ({found}): its {held[-1]} rows make the hidden splits.")
        roles = {held[0]: TRAIN, held[-1]: TEST}
        self.splits = [roles.get(split, VALIDATION) for split in given]

    def classes(self, keywords: Sequence[str]) -> list[str]:
        if not (kind := OBJECTIVES.get(self.objective)).has_classes:
            if keywords:
                raise Refused(f"--keywords names classes, and {self.objective} has none.")
            return []
        words = sorted(set(self.labels) if kind.has_one_class_a_row else label_lists.class_counts(self.labels))
        if 0 < len(chosen := label_lists.named_classes(keywords, words)) < len(words):
            words = [NONTARGET, *sorted(chosen - {NONTARGET})]
        if not 2 <= len(words) <= MAX_CLASSES:
            found = f"the labels make {len(words):,}{': ' if words else ''}{listed(words, 5)}"
            raise Refused(f"A challenge needs from 2 to {MAX_CLASSES:,} classes, and {found}.{self._reasons()}")
        if len(longest := max(words, key=len)) > MAX_NAME:
            raise Refused(f"The label {quoted(longest)} is longer than {MAX_NAME} characters. See --label, --relabel.")
        return words

    def numbers(self, classes: Sequence[str]) -> Labels:
        """In the objective's form. For classification, a label that is no class is `nontarget`, which comes first."""
        if not (objective := OBJECTIVES.get(self.objective)(classes)).has_one_class_a_row:
            return objective.parse(self.labels)
        numbers = {name: number for number, name in enumerate(classes)}
        return np.array([numbers.get(label, 0) for label in self.labels], dtype=np.intp)

    def require_enough(self, least: int, classes: Sequence[str], fingerprints: Ints | None = None) -> None:
        labels = self.numbers(classes)
        distinct = labels if fingerprints is None else labels[np.unique(fingerprints, return_index=True)[1]]
        if not OBJECTIVES.get(self.objective).has_one_class_a_row:
            if len(distinct) < (needed := _FEWEST_STRATA * least):
                found = f"A challenge needs {needed} different usable rows, and there are {len(distinct):,}."
                raise Refused(found + self._reasons())
            return
        counts = np.bincount(distinct, minlength=len(classes))
        if short := [f"{name} has {n}" for name, n in zip(classes, counts, strict=True) if n < least]:
            advice = "Add rows, leave a class out with --relabel CLASS=, or name the common classes in --keywords."
            raise Refused(f"Each class needs {least} different usable rows: {listed(short)}. {advice}{self._reasons()}")
        if self.splits is not None:
            trained = np.bincount(labels[[split == TRAIN for split in self.splits]], minlength=len(classes))
            if untaught := [name for name, count in zip(classes, trained, strict=True) if not count]:
                advice = f"Give --relabel CLASS= to leave such rows out, --relabel CLASS=OTHER, or {_RESPLIT}."
                example = printable(self.origins[int(np.argmax(trained[labels] == 0))])
                fault = f"training split has no row with the label {listed(untaught)}, which {example} has"
                raise Refused(f"The data's own {fault}. {advice}")

    def _reasons(self) -> str:
        shown = [f"\nLeft out {name}: {why}" for name, why in list(self.left_out.items())[:5]]
        return "".join(shown) + (f"\n... and {len(self.left_out) - 5:,} more" if len(self.left_out) > 5 else "")


def _plain(label: str) -> str:
    """With control characters, and bytes of a file name that are not text, spelled out."""
    name = class_name(label)
    return "".join(printable(char) if unicodedata.category(char) in ("Cc", "Cs") else char for char in name)


def _by_group(groups: list[str], splits: list[str]) -> list[str]:
    """A row that has no split of its own goes with its group."""
    found: dict[str, str] = {}
    pairs = zip(groups, splits, strict=True)
    if divided := sorted({group for group, split in pairs if split and found.setdefault(group, split) != split}):
        what = f"{counted(len(divided), 'group')} ({listed(divided, 3)})"
        advice = f"Give {_RESPLIT} by group, or name no groups to keep the data's own splits."
        raise Refused(f"The data's own splits divide {what}, and a group must stay in one split. {advice}")
    return [found.get(group, "") for group in groups]
