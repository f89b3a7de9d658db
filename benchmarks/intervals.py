"""How often intervals and badges are right, by seeded simulation: python -m benchmarks.intervals [PART OF A NAME ...]

Each case is a function of the number of trials, which gives the share of them that were right, and the mean width.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

import numpy as np
import pyarrow as pa

import datajoust
from benchmarks.simulated_answers import numbers, probabilities, tags
from datajoust.arrays import Floats, Ints
from datajoust.benchmarks.slicing.scoring import PRECISION
from datajoust.metrics import METRICS, Outcome
from datajoust.models.standard import LogisticRegression
from datajoust.objectives import OBJECTIVES
from datajoust.objectives.classification import Classification
from datajoust.objectives.measurement import Measurement
from datajoust.resampling.certainty import interval
from datajoust.resampling.comparison import compare
from datajoust.resampling.draws import Draws
from datajoust.resampling.spread import few_shares_spread
from datajoust.resampling.subgroups import draws_within
from datajoust.results import Result, TaskResult, mean_resamples
from datajoust.scoring.subgroups import mean_of, worst_of
from datajoust.scoring.track import Track
from tests.support import blobs, write_acquisition, write_debugging, write_selection, written
from tests.support.plain import of_board
from tests.support.racing import write_data_only

TRIALS, TEAMS, ENDLESS = 2000, 200, 200_000
Found = tuple[float, float]


def _found(intervals: Sequence[Any], truth: float) -> Found:
    low, high = np.transpose(intervals)
    return float(np.mean((low - 1e-9 <= truth) & (truth <= high + 1e-9))), float(np.mean(high - low))


@cache
def _draws(rows: int, group_size: int, seed: int) -> Draws:
    return Draws.of(rows, np.arange(rows) // group_size if group_size > 1 else None, seed)


def _answers(rng: np.random.Generator, truth: Ints, is_right: Any, sizes: Sequence[int]) -> Outcome:
    """A wrong answer is another class, in proportion to the classes' sizes."""
    others = np.where(np.eye(len(sizes)), 0, sizes).cumsum(axis=1)[truth]
    wrong = (rng.random((len(truth), 1)) * others[:, -1:] >= others).sum(axis=1)
    predicted = np.where(is_right, truth, wrong)
    return Outcome(truth, predicted, len(sizes), 3 * np.eye(len(sizes))[predicted] + rng.normal(size=others.shape))


def _classes(sizes: Sequence[int], rows: int = 0) -> Ints:
    return np.repeat(np.arange(len(sizes)), np.multiply(sizes, max(1, rows // sum(sizes))))


def one_score(name: str, sizes: Sequence[int], recalls: Any, trials: int, group_size: int = 1) -> Found:
    """Classes of these sizes, with these true recalls. The rows of a group share their luck."""
    rng, metric, recalls = np.random.default_rng(0), METRICS.get(name), np.broadcast_to(recalls, len(sizes))
    endless, truth, intervals = _classes(sizes, ENDLESS), rng.permutation(_classes(sizes)), []
    true_score = metric.compute(_answers(rng, endless, rng.random(len(endless)) < recalls[endless], sizes))
    if name in ("accuracy", "balanced_accuracy", "recall"):
        true_score = np.average(recalls, weights={"accuracy": sizes, "recall": [0, 1]}.get(name))
    for trial in range(trials):
        luck = rng.uniform(-0.25, 0.25, len(truth))[np.arange(len(truth)) // group_size] * (group_size > 1)
        outcome = _answers(rng, truth, rng.random(len(truth)) < recalls[truth] + luck, sizes)
        result = Measurement(Classification(), [metric], [outcome], _draws(len(truth), group_size, trial % 5)).result()
        intervals.append(interval(result.resamples, result.score, metric))
    return _found(intervals, true_score)


def on_fresh_rows(objective: str, name: str, answers: Callable[..., Any], rows: int, trials: int) -> Found:
    """Of any objective's metric. `answers` takes a generator and a number of rows."""
    rng, kind, intervals = np.random.default_rng(0), OBJECTIVES.get(objective), []
    metric = kind.metrics.get(name)
    true_score = metric.compute(answers(rng, 2 * ENDLESS))
    for trial in range(trials):
        result = Measurement(kind(), [metric], [answers(rng, rows)], _draws(rows, 1, trial % 5)).result()
        intervals.append(interval(result.resamples, result.score, metric))
    return _found(intervals, true_score)


def _metric_cases() -> Iterator[tuple[str, Callable[[int], Found]]]:
    errors, ranks = ["rmse", "mae", "r2"], ["micro_f1", "macro_f1", "mean_average_precision"]
    scores, tops = ["roc_auc", "log_loss", "matthews"], [f"top_{count}_accuracy" for count in (2, 3, 5)]
    cases: list[tuple[str, list[str], str, Callable[..., Any], int]] = [
        ("regression", [*errors, "spearman"], "normal errors", partial(numbers, 1, "normal"), 30),
        ("regression", [*errors, "spearman"], "normal errors", partial(numbers, 1, "normal"), 100),
        ("regression", [*errors, "spearman"], "small, heavy-tailed errors", partial(numbers, 0.3, "heavy"), 100),
        ("regression", errors, "skewed errors", partial(numbers, 1, "skewed"), 100),
        ("regression", errors, "heavy-tailed errors", partial(numbers, 1, "heavy"), 500),
        ("multilabel", ranks, "3 common classes", partial(tags, (0.4, 0.3, 0.2), 2), 100),
        ("multilabel", ranks, "classes of 5 to 30 rows", partial(tags, (0.3, 0.2, 0.1, 0.05, 0.05), 4), 100),
        ("classification", scores, "2 classes", partial(probabilities, (0.7, 0.3), 1), 100),
        ("classification", scores, "few errors", partial(probabilities, (0.9, 0.1), 2.2), 100),
        ("classification", scores, "4 classes", partial(probabilities, (0.25,) * 4, 1.5), 200),
        ("classification", tops, "10 classes", partial(probabilities, (0.1,) * 10, 2), 100),
    ]
    for objective, names, data, answers, rows in cases:
        for name in names:
            title = OBJECTIVES.get(objective).metrics.get(name).title
            case = partial(on_fresh_rows, objective, name, answers, rows)
            yield f"Metrics of {objective}: {title}, {data}, {rows} rows", case


def _whole(task: TaskResult) -> Result:
    figures: dict[str, Any] = {"score": task.score, "resamples": task.resamples, "tasks": {"task": task}}
    return Result.model_construct(**figures, metric="", split="public", track_version="")


def difference(name: str, sizes: Sequence[int], recalls: Sequence[Any], trials: int) -> Found:
    """Of a metric or, for `class`, of the last class's F1. The two submissions share their luck on half the rows."""
    rng, names = np.random.default_rng(0), [str(number) for number in range(len(sizes))]
    metric, truth, intervals = METRICS.get("macro_f1" if name == "class" else name), _classes(sizes), []

    def pair(truth: Ints) -> Iterator[Outcome]:
        shared, is_shared = rng.random(len(truth)), rng.random(len(truth)) < 0.5
        for one in recalls:
            luck = np.where(is_shared, shared, rng.random(len(truth)))
            yield _answers(rng, truth, luck < np.broadcast_to(one, len(sizes))[truth], sizes)

    first, second = (one.f1[-1] if name == "class" else metric.compute(one) for one in pair(_classes(sizes, ENDLESS)))
    for trial in range(trials):
        draws = _draws(len(truth), 1, trial % 5)
        one, other = (
            _whole(
                Measurement(Classification(names), [metric], [one], draws, (), [rng.integers(2**31, size=1)]).result()
            )
            for one in pair(truth)
        )
        found = compare(one, other, metric)
        intervals.append((found.tasks["task"].classes[names[-1]] if name == "class" else found.score).interval)
    return _found(intervals, second - first)


def by_subgroup(
    name: str, rows: int, entries: Sequence[Sequence[float]], trials: int, *, is_mean: bool = False, tasks: int = 1
) -> Found:
    """Of one entry's worst subgroup or its mean, or of the difference between two. Each subgroup has this many rows.

    An entry is its true accuracy on each subgroup. With five classes of one size, that is its macro F1 too.
    """
    rng, metric, sizes, intervals = np.random.default_rng(0), METRICS.get(name), [1] * 5, []
    subgroups = np.arange(len(entries[0]) * rows).reshape(-1, rows)
    draws = [_draws(subgroups.size, 1, task) for task in range(tasks)]
    parts = [[(one, draws_within(whole, None, one)) for one in subgroups] for whole in draws]

    def scored(task: int, truth: Ints, is_right: Any) -> TaskResult:
        measured = Measurement(Classification(), [metric], [_answers(rng, truth, is_right, sizes)], draws[task])
        results = [measured.on(*part).result() for part in parts[task]]
        return TaskResult(metrics={}, **(mean_of(results) if is_mean else worst_of(results, metric, draws[task])))

    for _ in range(trials):
        truth, shared = rng.integers(5, size=(tasks, subgroups.size)), rng.random((2, tasks, subgroups.size))
        results = []
        for entry in entries:  # They share their luck on half the rows.
            is_right = np.where(shared[0] < 0.5, shared[1], rng.random(truth.shape)) < np.repeat(entry, rows)
            found = [scored(task, truth[task], is_right[task]) for task in range(tasks)]
            score = np.mean([one.score for one in found])
            results.append(_whole(TaskResult(score=score, resamples=mean_resamples(found), metrics={})))
        first, *others = results
        ends = interval(first.resamples, first.score, metric)
        intervals.append(compare(first, others[0], metric).score.interval if others else ends)
    truths = [np.mean(entry) if is_mean else min(entry) for entry in entries]
    return _found(intervals, float(truths[-1] - sum(truths[:-1])))


def slices(chances: Sequence[float], tasks: int, trials: int) -> Found:
    """Precision at 10, on tasks of three slices. A method's chance of a hit in a slice is any one of these."""
    rng, intervals = np.random.default_rng(0), []
    for trial in range(trials):
        found = []
        for task, shares in enumerate(rng.binomial(10, rng.choice(chances, (tasks, 3))) / 10):
            spread = few_shares_spread(shares, trial % 5 * tasks + task, np.random.RandomState(rng.integers(2**31)))
            parts = {"resamples": spread.values[0].tolist(), "unseen": spread.unseen[0].tolist()}
            found.append(TaskResult(score=shares.mean(), metrics={}, **parts))
        intervals.append(interval(mean_resamples(found), fmean(one.score for one in found), PRECISION))
    return _found(intervals, fmean(chances))


@contextmanager
def _track(write: Any, **settings: Any) -> Iterator[Track[Any]]:
    """Every trial trains on the same rows, so regressions are fitted once."""
    fit, fitted = LogisticRegression.fit, dict[bytes, Any]()

    def remembered(model: Any, vectors: Floats, labels: Ints, seeds: Sequence[int]) -> Any:
        key = vectors.tobytes() + labels.tobytes()
        return fitted[key] if key in fitted else fitted.setdefault(key, fit(model, vectors, labels, seeds))

    with tempfile.TemporaryDirectory() as scratch, patch.object(LogisticRegression, "fit", remembered):
        yield datajoust.load(written(write, Path(scratch, "challenge"), **settings)).track()


@cache
def _centres(classes: int) -> Floats:
    """Of the clusters that the training rows come from."""
    vectors, labels = blobs(np.random.default_rng(0), classes, classes, spread=0)
    return np.asarray(vectors[labels.argsort()])


def _with_new_rows(track: Track[Any], rng: np.random.Generator, rows: int, seeds: int, spread: float) -> Track[Any]:
    """The track with fresh public test rows, and fresh seeds."""
    for task in track.spec.tasks:
        labels = rng.integers(len(task.classes), size=rows)
        vectors = _centres(len(task.classes))[labels] + spread * rng.standard_normal((rows, 6), np.float32)
        test = track.rows(getattr(task, "public", None) or task.test)
        test.__init__(track.files, test.names)  # type: ignore[misc]
        names = pa.array(task.classes).take(labels)
        test.table, test.vectors = pa.table({"id": np.arange(rows), "label": names}), vectors
    twin = track.resampling() if rows < ENDLESS // 10 else track.priced(None)
    twin.spec = track.spec.model_copy(update={"seeds": rng.integers(2**31, size=seeds).tolist()})
    return twin


def whole_track(
    write: Any,
    baselines: Sequence[str],
    test_rows: int,
    count: int,
    seeds: int = 1,
    spread: float = 1.5,
    **settings: Any,
) -> Found:
    """Of one baseline's score, or of the difference between two. The truth is on endless rows and many seeds."""
    rng, intervals = np.random.default_rng(0), []
    with _track(write, **settings) as track:
        entries = [track.baseline(name, seed) for seed, name in enumerate(baselines)]
        is_seeded = "model" in settings
        endless = _with_new_rows(track, rng, ENDLESS // (10 if is_seeded else 1), 1000 if is_seeded else 1, spread)
        truths = [endless.evaluate(entry, "public").score for entry in entries]
        for _ in range(count):
            fresh = _with_new_rows(track, rng, test_rows, seeds, spread)
            first, *others = (fresh.evaluate(entry, "public") for entry in entries)
            found = compare(first, others[0], track.measure).score.interval if others else fresh.interval(first)
            intervals += [found] if found else []  # A missed target has none.
    return _found(intervals, float(truths[-1] - sum(truths[:-1])))


def board(rows: int, lead: float, shared: float, trials: int, *, of_baselines: bool = False) -> Found:
    """Of teams with a true accuracy of 0.8. The first is `lead` above that, or else is a baseline.

    `shared` is the share of rows on which a team has the same luck as all others.
    """
    rng, metric, right = np.random.default_rng(0), METRICS.get("accuracy"), 0
    chances, is_baseline = 0.8 + lead * (np.arange(TEAMS + of_baselines) == 0), np.zeros(TEAMS + of_baselines, bool)
    is_baseline[0] = of_baselines
    for trial in range(trials):
        draws, luck = _draws(rows, 1, trial % 5), rng.random((2, len(chances), rows))
        hits = np.where(luck[0] < shared, rng.random(rows), luck[1]) < chances[:, None]
        scores, spreads = hits.mean(axis=1), draws.means(np.array([*map(draws.by_unit, hits)]))
        # With this many errors, these are the resamples that the scorer gives, and they are made all at once.
        resamples = scores[:, None] + draws.widened(np.ones(1), 0)[0] * (spreads - scores[:, None])
        order = np.argsort(-scores, kind="stable")
        found = of_board(scores[order], resamples[order].astype("<f4"), is_baseline[order].tolist(), metric)
        right += not any(one.beats_baselines for one in found) if of_baselines else found[order.argmin()].may_lead
    return right / trials, np.nan


_SGD: dict[str, Any] = {"model": {"name": "softmax_sgd", "parameters": {"rate": 5}}}
_repair = partial(whole_track, write_debugging, spread=0.8, rows=60, noise={"rate": 0.45})
_selection = partial(whole_track, write_selection)
_seeded = partial(_selection, cap=12, **_SGD)
_SMALL = (50, 45, 5)
_LEVEL, _ONE_BEHIND = (0.8,) * 6, (0.7, *(0.8,) * 5)

# Those that are ordinary held without any allowance for few rows or for seeds.
CASES: dict[str, Callable[[int], Found]] = {
    "Accuracy 0.99, 100 rows": partial(one_score, "accuracy", (50, 50), 0.99),
    "Accuracy 0.95, 20 rows": partial(one_score, "accuracy", (10, 10), 0.95),
    "Accuracy 0.999, 3,000 rows": partial(one_score, "accuracy", (1500, 1500), 0.999),
    "Macro F1 0.99, 100 rows": partial(one_score, "macro_f1", (34, 33, 33), 0.99),
    "Macro F1, a class of 5 rows": partial(one_score, "macro_f1", _SMALL, (0.95, 0.95, 0.8)),
    "Macro F1, a class of 5 rows, others perfect": partial(one_score, "macro_f1", _SMALL, (1, 1, 0.8)),
    "Macro F1, 40 classes of 5 rows": partial(one_score, "macro_f1", (5,) * 40, 0.8),
    "Balanced accuracy, a class of 5 rows": partial(one_score, "balanced_accuracy", _SMALL, (0.95, 0.95, 0.8)),
    "Recall, a class of 5 rows": partial(one_score, "recall", (95, 5), (0.98, 0.8)),
    "Precision, a class of 5 rows": partial(one_score, "precision", (95, 5), (0.98, 0.8)),
    "F1, a class of 5 rows": partial(one_score, "f1", (95, 5), (0.99, 0.8)),
    "Average precision, a class of 5 rows": partial(one_score, "average_precision", (95, 5), (0.99, 0.8)),
    "Difference of accuracies 0.98 and 0.99, 100 rows": partial(difference, "accuracy", (50, 50), (0.98, 0.99)),
    "Difference in the F1 of a class of 5 rows": partial(difference, "class", _SMALL, ((1, 1, 0.7), (1, 1, 0.9))),
    "Mean accuracy of 5 easy tasks, 100 rows each": partial(
        _selection, ["random"], 100, spread=0.6, tasks="abcde", metric="accuracy"
    ),
    "Fraction repaired, 500 rows": partial(_repair, ["random"], 500),
    "Fraction repaired, 100 rows": partial(_repair, ["random"], 100),
    "Difference of fractions repaired": partial(_repair, ["random", "random"], 500),
    "Examples to target, 500 rows": partial(whole_track, write_data_only, ["random"], 500, target=0.62),
    "Examples to target, 100 rows, a flat curve": partial(whole_track, write_data_only, ["random"], 100, target=0.686),
    "Seeds: selection, 1 seed": partial(_seeded, ["random"], 2000),
    "Seeds: selection, 5 seeds": partial(_seeded, ["random"], 5000, seeds=5),
    "Seeds: difference, 1 seed": partial(_seeded, ["random", "random"], 2000),
    "Seeds: acquisition, 1 seed": partial(whole_track, write_acquisition, ["random"], 2000, trials=1, **_SGD),
    "Seeds: fraction repaired, 1 seed": partial(
        whole_track, write_debugging, ["random"], 2000, spread=0.8, rows=10, **_SGD
    ),
    "Seeds: fraction repaired, spare seeds at some steps": partial(
        whole_track, write_debugging, ["random"], 2000, spread=0.8, rows=70, **_SGD
    ),
    "Subgroups: the worst of 6 that are level": partial(by_subgroup, "accuracy", 100, [_LEVEL]),
    "Subgroups: the worst of 6, a little behind": partial(by_subgroup, "accuracy", 100, [_ONE_BEHIND]),
    "Subgroups: the worst of 6, far behind": partial(by_subgroup, "accuracy", 100, [(0.5, *_LEVEL[1:])]),
    "Subgroups: the worst of 20 with 10 rows each": partial(by_subgroup, "accuracy", 10, [(0.8,) * 20]),
    "Subgroups: the worst of 6 at 0.99": partial(by_subgroup, "accuracy", 50, [(0.99,) * 6]),
    "Subgroups: the worst macro F1 of 6 with 30 rows each": partial(by_subgroup, "macro_f1", 30, [_LEVEL]),
    "Subgroups: the worst of 4, over 3 tasks": partial(by_subgroup, "accuracy", 100, [_LEVEL[:4]], tasks=3),
    "Subgroups: difference of the worst": partial(by_subgroup, "accuracy", 100, [(0.7,) * 6, _ONE_BEHIND]),
    "Subgroups: the mean of 6": partial(by_subgroup, "accuracy", 100, [_ONE_BEHIND], is_mean=True),
    "Subgroups: the mean of 6 with 10 rows each": partial(by_subgroup, "accuracy", 10, [_LEVEL], is_mean=True),
    "Slices: 3, found or missed": partial(slices, (0.05, 0.9, 0.9), 1),
    "Slices: 15, found or missed": partial(slices, (0.05, 0.9, 0.9), 5),
    "Slices: 15, partly found": partial(slices, (0.2, 0.4, 0.6), 5),
    **dict(_metric_cases()),
    "Ordinary: accuracy 0.7, 200 rows": partial(one_score, "accuracy", (67, 67, 66), 0.7),
    "Ordinary: accuracy 0.9, 100 rows": partial(one_score, "accuracy", (50, 50), 0.9),
    "Ordinary: accuracy 0.95, 400 rows": partial(one_score, "accuracy", (200, 200), 0.95),
    "Ordinary: accuracy 0.7, 20,000 rows": partial(one_score, "accuracy", (10_000, 10_000), 0.7),
    "Ordinary: accuracy, 40 groups of 50 rows": partial(one_score, "accuracy", (1000, 1000), 0.7, group_size=50),
    "Ordinary: accuracy, 6 groups of 100 rows": partial(one_score, "accuracy", (300, 300), 0.7, group_size=100),
    "Ordinary: macro F1 0.7, 200 rows": partial(one_score, "macro_f1", (67, 67, 66), 0.7),
    "Ordinary: macro F1 0.9, 10 classes of 20 rows": partial(one_score, "macro_f1", (20,) * 10, 0.9),
    "Ordinary: F1, a class of 50 rows in 300": partial(one_score, "f1", (250, 50), (0.95, 0.8)),
    "Ordinary: average precision, 100 rows in 300": partial(one_score, "average_precision", (200, 100), 0.85),
    "Ordinary: difference of accuracies, 300 rows": partial(difference, "accuracy", (150, 150), (0.7, 0.75)),
    "Ordinary: difference in the F1 of a class of 50 rows": partial(difference, "class", (50, 50, 50), (0.8, 0.85)),
    "Ordinary: acquisition, 500 rows": partial(whole_track, write_acquisition, ["random"], 500),
    "Board: none beats an equal baseline, 300 rows": partial(board, 300, 0, 0, of_baselines=True),
    "Board: none beats an equal baseline, alike teams": partial(board, 300, 0, 0.9, of_baselines=True),
    "Board: the best is level with the leader, 300 rows": partial(board, 300, 0.002, 0),
    "Board: the best is level with the leader, alike teams": partial(board, 300, 0.002, 0.9),
}


def _growth(case: Callable[[int], Found]) -> float:
    """How much wider the allowances for few rows and for bias make an interval, on the same trials."""
    with patch.multiple("datajoust.resampling.spread", FEW=-1, ENOUGH=0, _BIAS_NOISE=1e9):
        plain = case(TRIALS // 10)[1]
    return case(TRIALS // 10)[1] / plain


def main() -> None:
    for name, case in CASES.items():
        if any(part.casefold() in name.casefold() for part in sys.argv[1:] or [""]):
            right, width = case(TRIALS)
            growth = f", {_growth(case):.2f} times a plain bootstrap's" if name.startswith("Ordinary") else ""
            print(f"{name}: right in {right:.1%} of {TRIALS:,} trials, mean width {width:.4f}{growth}", flush=True)


if __name__ == "__main__":
    main()
