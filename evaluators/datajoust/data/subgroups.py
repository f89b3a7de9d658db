"""Which test rows are reported together."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from datajoust.arrays import Ints
from datajoust.core.errors import printable
from datajoust.data.labels import class_name

FEWEST_ROWS = 10  # A figure of fewer rows comes too close to telling one row's label.
MOST_SUBGROUPS = 100
OTHERS = "(others)"


def subgroup_names(cells: Sequence[str], missing: str = OTHERS) -> list[str]:
    """Letter case and padding make no subgroup of their own. Each takes its commonest spelling."""
    plain = {cell: class_name(cell) or missing for cell in set(cells)}
    counts = Counter(map(plain.__getitem__, cells))
    spellings = {name.casefold(): name for name in sorted(counts, key=lambda name: (counts[name], name))}
    names = {cell: printable(spellings[name.casefold()], 200) for cell, name in plain.items()}
    return [names[cell] for cell in cells]


def subgroup_rows(cells: Sequence[str], fewest: int = FEWEST_ROWS) -> dict[str, Ints]:
    """The row numbers of each subgroup, in the order of their names. The small ones are pooled."""
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(subgroup_names(cells)):
        rows.setdefault(name, []).append(row)
    for name in sorted(rows.keys() - {OTHERS}, key=lambda name: (-len(rows[name]), name))[MOST_SUBGROUPS:]:
        rows.setdefault(OTHERS, []).extend(rows.pop(name))
    return pooled({name: np.array(rows[name]) for name in sorted(rows)}, lambda members: len(members) >= fewest)


def pooled(subgroups: dict[str, Ints], can_stand_alone: Callable[[Ints], bool]) -> dict[str, Ints]:
    """With those that cannot stand alone as one, which the smallest of the rest join until it can.

    To leave a small pool out would not hide it: its figure is that of all rows, less those of the other subgroups.
    """
    named = {name: rows for name, rows in subgroups.items() if name != OTHERS and can_stand_alone(rows)}
    if not (pool := [rows for name, rows in subgroups.items() if name not in named]):
        return named
    while named and not can_stand_alone(np.concatenate(pool)):
        pool.append(named.pop(min(named, key=lambda name: len(named[name]))))
    return named | {OTHERS: np.sort(np.concatenate(pool))}
