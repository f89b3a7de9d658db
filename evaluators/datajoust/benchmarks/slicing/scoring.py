"""Match each hidden slice with the ranking that has the most of its rows at the top."""

from statistics import fmean

import numpy as np

from datajoust.arrays import Ints
from datajoust.benchmarks.slicing.reading import Rankings, first_rows
from datajoust.benchmarks.slicing.spec import TOP, SlicingSpec, SlicingTask
from datajoust.benchmarks.slicing.visible import VisibleTask
from datajoust.core.errors import InvalidChallenge, Problem, listed, printable
from datajoust.resampling.spread import few_shares_spread
from datajoust.results import Measure, TaskResult
from datajoust.results.details import Bars, BarSeries, Detail
from datajoust.scoring.track import Track

# Any finer figure, such as average precision, would spell out which rows are in a slice.
PRECISION = Measure(name="precision_at_10", title=f"Precision at {TOP}", decimals=3)


def hidden_slices(track: Track[SlicingSpec], task: SlicingTask) -> dict[str, Ints]:
    """The numbers of each slice's test rows."""
    table = track.rows(task.slice_rows)
    ids, slices = table.table["id"].to_pylist(), dict[str, set[int]]()
    rows = track.rows(task.test).find(ids)
    if unknown := [one for one in ids if one not in rows]:
        raise InvalidChallenge(Problem("unknown-id", f"these are not test rows: {listed(unknown, 3)}", task.slices))
    for row_id, name in zip(ids, table.column("slice"), strict=True):
        slices.setdefault(name, set()).add(rows[row_id])
    return {name: np.array(sorted(members)) for name, members in sorted(slices.items())}


def score_task(track: Track[SlicingSpec], task: SlicingTask, rankings: Rankings) -> TaskResult:
    slices = track.remembered(("slices", task.name), lambda: hidden_slices(track, task))
    tops = first_rows(rankings).reshape(-1, TOP)
    precisions = np.array([np.isin(tops, members).mean(axis=1) for members in slices.values()])  # slices x rankings
    best, is_wrong = precisions.max(axis=1), VisibleTask.of(track, task).is_wrong
    names = [printable(name, 40) for name in rankings]
    matches = [f"{one.max():.1f} (ranking {names[one.argmax()]})" if one.any() else "0.0" for one in precisions]
    details: dict[str, Detail] = {
        "rankings": Bars(
            title=f"The first {TOP} rows of each ranking",
            caption=f"The model gets {is_wrong.mean():.0%} of all test rows wrong.",
            label_title="Ranking",
            labels=names,
            series=[_errors(is_wrong[tops].mean(axis=1).tolist())],
        ),
        "slices": Bars(
            title="By slice",
            label_title="Slice",
            labels=[f"{name} ({len(members):,} rows)" for name, members in slices.items()],
            series=[
                BarSeries(title=PRECISION.title, fractions=best.tolist(), texts=matches),
                _errors([is_wrong[members].mean() for members in slices.values()]),
            ],
            sealed=not task.is_practice,
        ),
    }
    result = TaskResult(score=fmean(best), metrics={PRECISION.name: fmean(best)}, details=details)
    if not (draws := track.draws(track.rows(task.test))):
        return result
    # An answer names the test rows themselves. Its luck is in which slices there are, so those are resampled.
    spread = few_shares_spread(best, draws.noise().randint(2**31), draws.noise(tops))
    return result.model_copy(update={"resamples": spread.values[0].tolist(), "unseen": spread.unseen[0].tolist()})


def _errors(rates: list[float]) -> BarSeries:
    return BarSeries(title="The model's errors", fractions=rates, texts=[f"{rate:.0%}" for rate in rates])
