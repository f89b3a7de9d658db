"""An organizer's rows by origin, label and group, and the classes that their labels make."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from datajoust.arrays import Ints
from datajoust.benchmarks.selection.spec import NONTARGET
from datajoust.errors import Refused, listed, printable, quoted, suggestion
from datajoust.formats.labels import ClassNumbers, fold_label
from datajoust.formats.sheets import is_missing, is_missing_label

MAX_CLASSES = 1000


@dataclass
class Labelled:
    origins: list[str]  # a file, or a place in a table
    labels: list[str]
    groups: list[str] | None = None
    left_out: dict[str, str] = field(default_factory=dict)  # origin, and why
    notes: list[str] = field(default_factory=list)

    def leave_out(self, reasons: Mapping[int, str]) -> list[int]:
        """Returns the rows that stay."""
        self.left_out |= {printable(self.origins[row], 4096): reason for row, reason in sorted(reasons.items())}
        kept = [row for row in range(len(self.labels)) if row not in reasons]
        self.origins, self.labels = [self.origins[row] for row in kept], [self.labels[row] for row in kept]
        self.groups = None if self.groups is None else [self.groups[row] for row in kept]
        return kept

    def leave_out_incomplete(self) -> list[int]:
        # A row of an unknown group might be of one that is being tested.
        reasons = {row: "no group" for row, group in enumerate(self.groups or []) if is_missing(group)}
        return self.leave_out(
            reasons | {n: "no label" for n, label in enumerate(self.labels) if is_missing_label(label)}
        )

    def classes(self, keywords: Sequence[str]) -> list[str]:
        """Each under its commonest spelling."""
        spellings: dict[object, str] = {}
        for label, _ in Counter(map(_class_name, self.labels)).most_common():
            spellings.setdefault(fold_label(label), label)
        words = sorted(spellings.values())
        for keyword in keywords:
            if fold_label(keyword) not in spellings:
                raise Refused(f"No row is labelled with the keyword {quoted(keyword)}; {suggestion(keyword, words)}")
        if 0 < len(chosen := {spellings[fold_label(keyword)] for keyword in keywords}) < len(words):
            words = [NONTARGET, *sorted(word for word in chosen if word.casefold() != NONTARGET)]
        if not 2 <= len(words) <= MAX_CLASSES:
            found = f"the labels make {len(words):,}{': ' if words else ''}{listed(words, 5)}"
            raise Refused(f"A challenge needs from 2 to {MAX_CLASSES:,} classes, and {found}.{self._reasons()}")
        return words

    def spelled_apart(self) -> list[list[str]]:
        """The spellings of each class that has several."""
        alike: dict[object, list[str]] = {}
        for label in sorted(set(map(_class_name, self.labels))):
            alike.setdefault(fold_label(label), []).append(label)
        return [labels for labels in alike.values() if len(labels) > 1]

    def numbers(self, classes: Sequence[str]) -> Ints:
        """A label that is no class is `nontarget`, which comes first."""
        known = ClassNumbers(classes)
        numbers = {label: known.find(_class_name(label)) or 0 for label in set(self.labels)}
        return np.array([numbers[label] for label in self.labels], dtype=np.intp)

    def require_enough(self, least: int, classes: Sequence[str], fingerprints: Ints | None = None) -> None:
        labels = self.numbers(classes)
        distinct = labels if fingerprints is None else labels[np.unique(fingerprints, return_index=True)[1]]
        counts = np.bincount(distinct, minlength=len(classes))
        if short := [f"{name} has {n}" for name, n in zip(classes, counts, strict=True) if n < least]:
            advice = "Add rows, remove the class, or merge rare classes by naming the others in --keywords."
            raise Refused(f"Each class needs {least} different usable rows: {listed(short)}. {advice}{self._reasons()}")

    def _reasons(self) -> str:
        shown = [f"\nLeft out {name}: {why}" for name, why in list(self.left_out.items())[:5]]
        return "".join(shown) + (f"\n... and {len(self.left_out) - 5:,} more" if len(self.left_out) > 5 else "")


def _class_name(label: str) -> str:
    return printable(" ".join(label.split()), 150)[:200]
