"""An answer is a few rankings. Each names different test rows in order, so it has no ties to break."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from datajoust.arrays import Ints
from datajoust.benchmarks.id_tables import IdTable, Pick, PickList
from datajoust.benchmarks.slicing.spec import MOST_RANKINGS, TOP, SlicingSpec, SlicingTask
from datajoust.core.errors import Rejected, counted, listed, quoted
from datajoust.data.labels import fold_label
from datajoust.data.text import Malformed
from datajoust.scoring.track import Track

Rankings = dict[str, Ints]  # row numbers, by the ranking's name


def read_rankings(track: Track[SlicingSpec], task: SlicingTask, file_name: str, text: str) -> tuple[Rankings, PickList]:
    test = track.rows(task.test)
    # With more lines than this, some rule is broken among the first ones.
    found = IdTable(["ranking", "slice"]).read(text, limit := MOST_RANKINGS * len(test))
    rows, rankings = test.find(list(set(found.possible_ids()))), _by_ranking(found.picks)
    faults = [*found.faults, *found.count_faults(limit), *_ranking_faults(rankings)]
    if found.other_columns:  # Scores or places might disagree with the order of the lines.
        advice = f"sort them, and leave out {listed(found.other_columns)}"
        faults = [Malformed("header", f"rows are ranked by the order of their lines alone; {advice}", 1)]
    for part in (replace(found, picks=[]), *map(PickList, list(rankings.values())[:MOST_RANKINGS])):
        faults += part.id_faults(test, rows, "this task's test rows")
    if faults:
        raise Rejected(*(fault.in_file(file_name) for fault in sorted(faults, key=lambda fault: fault.line or 0)))
    return {name: np.array([rows[pick.id] for pick in picks]) for name, picks in rankings.items()}, found


def _by_ranking(picks: list[Pick]) -> dict[str, list[Pick]]:
    """Each under the first spelling of its name."""
    spellings, names, rankings = dict[object, str](), dict[str, str](), dict[str, list[Pick]]()
    for pick in picks:
        if (label := pick.label or "") not in names:
            names[label] = spellings.setdefault(fold_label(label), label)
        rankings.setdefault(names[label], []).append(pick)
    return rankings


def first_rows(rankings: Rankings) -> Ints:
    return np.concatenate([rows[:TOP] for rows in rankings.values()])


def _ranking_faults(rankings: dict[str, list[Pick]]) -> Iterator[Malformed]:
    if "" in rankings:
        yield Malformed("no-ranking", "this line names no ranking", rankings[""][0].line)
    elif len(rankings) > MOST_RANKINGS:
        message = f"there are {len(rankings):,} rankings, and the most is {MOST_RANKINGS}; the excess starts here"
        yield Malformed("too-many-rankings", message, list(rankings.values())[MOST_RANKINGS][0].line)
    else:
        for name, picks in rankings.items():
            if len(picks) < TOP:
                message = f"ranking {quoted(name)} has {counted(len(picks), 'row')}, and needs at least {TOP}"
                yield Malformed("short-ranking", message, picks[0].line)
