"""Multi-label metrics. Each agrees with scikit-learn's, with 0 for 0/0. A mean is over all of the task's classes."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from datajoust.arrays import Floats, Ints
from datajoust.metrics import Answers, Metric, f1_of, ratio, share, summed
from datajoust.resampling.draws import Draws
from datajoust.resampling.ranking import average_precisions, moves_of_ranking


@dataclass(frozen=True)
class MultilabelOutcome(Answers):
    """Each array is rows x classes."""

    scores: Floats

    @cached_property
    def counts(self) -> Floats:
        """By class: the rows that are right, that are of it, and that are claimed for it."""
        return np.array([one.sum(axis=0) for one in (self.truth & self.predicted, self.truth, self.predicted)], float)

    @property
    def support(self) -> Ints:
        return np.asarray(self.counts[1], np.intp)

    @property
    def precision(self) -> Floats:
        return share(self.counts[0], self.counts[2])

    @property
    def recall(self) -> Floats:
        return share(self.counts[0], self.counts[1])

    @property
    def f1(self) -> Floats:
        return f1_of(*self.counts)


def _pooled_terms(classes: slice, outcome: MultilabelOutcome) -> Floats:
    """F1 over these classes together is the ratio of their sums."""
    truth, predicted = outcome.truth[:, classes], outcome.predicted[:, classes]
    return np.column_stack([2.0 * (truth & predicted).sum(axis=1), truth.sum(axis=1) + predicted.sum(axis=1)])


def _in_two_classes(moves: tuple[float, float], class_count: int) -> tuple[float, float]:
    """One row can be wrong, or right, in several classes at once."""
    return min(2, class_count) * moves[0], min(2, class_count) * moves[1]


def _moves_of_f1(counts: Floats) -> tuple[float, float]:
    """Of the mean over these counts' classes, by one more miss or one more hit."""
    right, support, claimed = counts
    f1 = f1_of(right, support, claimed)
    down, up = f1 - f1_of(right, support + 1, claimed), f1_of(right + 1, support + 1, claimed + 1) - f1
    return down.max() / len(f1), up.max() / len(f1)


def pooled_f1(classes: slice, name: str, title: str) -> Metric:
    def moves(outcome: MultilabelOutcome) -> tuple[float, float]:
        counts = outcome.counts[:, classes]
        return _in_two_classes(_moves_of_f1(counts.sum(axis=1, keepdims=True)), counts.shape[1])

    return summed(partial(_pooled_terms, classes), ratio, name=name, title=title, moves=moves)


def _mean_average_precision(outcome: MultilabelOutcome) -> float:
    from sklearn.metrics import average_precision_score

    present = np.flatnonzero(outcome.support)
    found = sum(average_precision_score(outcome.truth[:, one], outcome.scores[:, one]) for one in present)
    return float(found / len(outcome.support))


def _resampled_precision(outcome: MultilabelOutcome, draws: Draws) -> Floats:
    columns = zip(outcome.truth.T, outcome.scores.T, strict=True)
    return np.asarray(np.mean([average_precisions(is_wanted, scores, draws) for is_wanted, scores in columns], axis=0))


micro_f1 = pooled_f1(slice(None), "micro_f1", "Micro F1")
macro_f1 = summed(
    lambda outcome: np.hstack([outcome.truth & outcome.predicted, outcome.truth, outcome.predicted]),
    lambda sums: f1_of(*np.split(sums, 3, axis=-1)).mean(axis=-1),
    name="macro_f1",
    title="Macro F1",
    moves=lambda one: _in_two_classes(_moves_of_f1(one.counts), len(one.support)),
    is_biased=True,
)
mean_average_precision = Metric(
    name="mean_average_precision",
    title="Mean average precision",
    compute=_mean_average_precision,
    resampled=_resampled_precision,
    moves=lambda one: _in_two_classes(moves_of_ranking(_mean_average_precision(one), one.support), len(one.support)),
    needs_scores=True,
    needs_two_labels=True,
    is_biased=True,
)
