"""Labels that are numbers: whether they are measurements or classes, and how measurements are read."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from datajoust.core.errors import Refused, counted, printable, quoted
from datajoust.data.labels import parse_number
from datajoust.data.tables.columns import is_missing, is_number
from datajoust.objectives import Objective
from datajoust.prepare.sources.questions import HIGH_SENTINELS, is_sentinel, relabel_flag

FEW_FRACTIONS, FEW_INTEGERS = 10, 20  # Up to this many different numbers are classes, such as ratings.
MOST_UNNAMED = 100  # numbered classes that are taken as such from a column with an unusual name
_MOSTLY, _RARE, _BALANCE = 0.8, 4, 3


def are_measurements(labels: Sequence[str], *, is_usual_column: bool) -> bool:
    """It asks where they could be either."""
    counts = Counter(label for label in labels if not is_missing(label))
    numbers = {label: count for label, count in counts.items() if is_number(label)}
    if len(numbers) <= FEW_FRACTIONS or sum(numbers.values()) < _MOSTLY * counts.total():
        return False
    values = [parse_number(label) for label in numbers]
    if any(value is None or value != int(value) for value in values):  # None has grouped thousands.
        return True
    if len(numbers) <= FEW_INTEGERS:
        return False
    if 2 * sum(count < _RARE for count in numbers.values()) > len(numbers):  # Most are too rare to be classes.
        return True
    low, high = min(filter(None, values)), max(filter(None, values))
    is_numbering = low == 1 and high <= len(numbers) and max(numbers.values()) <= _BALANCE * min(numbers.values())
    if is_numbering and (is_usual_column or len(numbers) <= MOST_UNNAMED):
        return False
    raise Refused(
        f"The labels are {len(numbers):,} different whole numbers, up to {high:,}. They may be measurements, or the "
        "numbers of classes. Give --objective regression or --objective classification."
    )


def plainly_written(objective: Objective, labels: Sequence[str], origins: Sequence[str], separator: str) -> list[str]:
    """As the challenge's own files will have them."""
    if faults := objective.faults(labels, separator):
        row = next(row for row, label in enumerate(labels) if label in faults)
        others = f" (and {len(faults) - 1:,} more)" if len(faults) > 1 else ""
        advice = f"Correct it, or give {relabel_flag(labels[row])} to leave such rows out."
        raise Refused(f"{printable(origins[row])}: {faults[labels[row]]}{others}. {advice}")
    return objective.texts(objective.parse(labels, separator))


def perhaps_sentinels(labels: Sequence[str], settled: Collection[str]) -> Iterator[str]:
    """A number such as -999, farther from all others than those are from each other, or the only negative one."""
    values = {label: float(number) for label in set(labels) if (number := parse_number(label)) is not None}
    for label, value in sorted(values.items()):
        if (is_sentinel(label) or value in HIGH_SENTINELS) and label not in settled and len(values) > FEW_FRACTIONS:
            others = np.array([one for one in values.values() if one != value])
            is_apart = np.abs(others - value).min() > np.ptp(others) or value < 0 <= others.min()
            if is_apart:
                yield (
                    f"{quoted(label)}, in {counted(labels.count(label), 'row')}, may mean that there is no label. "
                    f"Give {relabel_flag(label)} to leave those rows out, or --keep-labels to keep it as a number."
                )
