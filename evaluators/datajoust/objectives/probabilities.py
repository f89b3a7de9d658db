"""Classification metrics of each class's probability. Each agrees with its scikit-learn namesake."""

from functools import partial
from math import inf

import numpy as np

from datajoust.arrays import Floats, Ints, Labels
from datajoust.metrics import POSITIVE, Metric, Outcome, beside_ones, moves_of_share, ratio, summed
from datajoust.resampling.draws import COUNT, Draws
from datajoust.resampling.ranking import moves_of_ranking, roc_areas

_CHANCE = 0.5  # the area where the rows are of one class, so that no pair can be in order
_OF_PROBABILITIES = {"needs_scores": True, "needs_probabilities": True}


def as_probabilities(scores: Floats) -> Floats:
    """Scores outside 0 to 1 are taken for logits. Either way, a row's classes keep their order."""
    from scipy.special import softmax

    scores = scores.astype(np.float64)
    if scores.min() < 0 or scores.max() > 1:
        return np.asarray(softmax(scores, axis=-1))
    scores += np.finfo(float).tiny
    totals = scores.sum(axis=-1, keepdims=True)
    return np.asarray(scores / np.where(np.isclose(totals, 1), 1, totals))


def _scores(outcome: Outcome) -> Floats:
    assert outcome.scores is not None
    return outcome.scores


def _ranked_classes(outcome: Outcome) -> Ints:
    """Each is ranked against the rest."""
    present = np.flatnonzero(outcome.support)
    return present[:0] if len(present) < 2 else present[POSITIVE:] if outcome.class_count == 2 else present


def _roc_auc(outcome: Outcome) -> float:
    from sklearn.metrics import roc_auc_score

    areas = [roc_auc_score(outcome.truth == one, _scores(outcome)[:, one]) for one in _ranked_classes(outcome)]
    return float(np.mean(areas or _CHANCE))


def _resampled_roc_auc(outcome: Outcome, draws: Draws) -> Floats:
    classes, scores = _ranked_classes(outcome), _scores(outcome)
    areas = np.reshape([roc_areas(outcome.truth == one, scores[:, one], draws) for one in classes], (-1, COUNT))
    known = np.isfinite(areas).sum(axis=0)
    return np.where(known > 0, np.nansum(areas, axis=0) / known.clip(min=1), np.nan)


def _moves_of_roc_auc(outcome: Outcome) -> tuple[float, float]:
    present = outcome.support[outcome.support > 0]
    return moves_of_ranking(_roc_auc(outcome), present.min(keepdims=True) if len(present) == 2 else present)


def _own_scores(outcome: Outcome) -> Floats:
    return np.take_along_axis(_scores(outcome), outcome.truth[:, None], axis=1)


def _losses(outcome: Outcome) -> Floats:
    least = np.finfo(float).eps
    return beside_ones(-np.log(_own_scores(outcome).clip(least, 1 - least)))


def _among_top(count: int, outcome: Outcome) -> Labels:
    """Of classes that tie, the later is ahead, as in scikit-learn."""
    scores, own = _scores(outcome), _own_scores(outcome)
    is_later = np.arange(outcome.class_count) > outcome.truth[:, None]
    return np.asarray(((scores > own) | ((scores == own) & is_later)).sum(axis=1) < count)


def _top_accuracy(count: int) -> Metric:
    hits = partial(_among_top, count)
    return summed(
        lambda outcome: beside_ones(hits(outcome)),
        ratio,
        name=f"top_{count}_accuracy",
        title=f"Top-{count} accuracy",
        fewest_classes=count + 1,
        moves=lambda outcome: moves_of_share(hits(outcome)),
        **_OF_PROBABILITIES,
    )


top_2_accuracy, top_3_accuracy, top_5_accuracy = map(_top_accuracy, (2, 3, 5))
roc_auc = Metric(
    name="roc_auc",
    title="ROC AUC",
    compute=_roc_auc,
    resampled=_resampled_roc_auc,
    moves=_moves_of_roc_auc,
    needs_two_labels=True,
    needs_scores=True,
    needs_probabilities=True,
)
log_loss = summed(
    _losses,
    ratio,
    name="log_loss",
    title="Log loss",
    higher_is_better=False,
    bounds=(0, inf),
    is_calibrated=True,
    **_OF_PROBABILITIES,
)
