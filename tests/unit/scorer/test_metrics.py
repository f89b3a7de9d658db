"""Every metric equals scikit-learn's or SciPy's, on all rows and on each resample of them."""

from functools import partial

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as plain

from datajoust.metrics import Answers, Outcome
from datajoust.objectives import OBJECTIVES
from datajoust.objectives.multilabel_metrics import MultilabelOutcome
from datajoust.resampling.draws import Draws

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::scipy.stats.ConstantInputWarning")


def classes(rng, metric):
    """With classes that have no row, and with tied probabilities."""
    count = 2 if metric.binary_only else rng.integers(metric.fewest_classes, metric.fewest_classes + 4)
    truth, predicted = rng.integers(count, size=(2, rows := rng.integers(1, 40)))
    scores = rng.integers(4, size=(rows, count)) + np.eye(count)[predicted]
    return Outcome(truth, predicted, int(count), scores / scores.sum(axis=1, keepdims=True))


def several(rng, metric):
    truth, predicted, scores = rng.random((3, rng.integers(1, 40), rng.integers(2, 5)))
    return MultilabelOutcome(truth < rng.random() ** 2, predicted < rng.random(), scores.round(1))


def numbers(rng, metric):
    """Of any scale, far from 0, and with ties. Some do not vary."""
    values = rng.normal(size=(2, rng.integers(2, 40))).round(rng.integers(3)) * (rng.random((2, 1)) > 0.1)
    return Answers(*(values + rng.choice([0, 1024])) * 2.0 ** rng.integers(-20, 20))


def of_answers(function, **options):
    return lambda one: function(one.truth, one.predicted, **options)


def of_scores(function, **options):
    return lambda one: function(one.truth, one.scores, labels=np.arange(one.class_count), **options)


def by_class(function, one, undefined):
    """The mean over the classes that have rows, as scikit-learn gives it where all have."""
    present = np.unique(one.truth)
    if one.class_count == 2:
        return function(one.truth, one.scores[:, 1]) if len(present) == 2 or undefined is None else undefined
    if len(present) == 1 and undefined is not None:
        return undefined
    if len(present) == one.class_count:
        return function(one.truth, one.scores, **({} if undefined is None else {"multi_class": "ovr"}))
    return np.mean([function(one.truth == number, one.scores[:, number]) for number in present])


ORACLES = {
    ("classification", classes): {
        "accuracy": of_answers(plain.accuracy_score),
        "balanced_accuracy": of_answers(plain.balanced_accuracy_score),
        "macro_f1": of_answers(plain.f1_score, average="macro", zero_division=0),
        "f1": of_answers(plain.f1_score, zero_division=0),
        "precision": of_answers(plain.precision_score, zero_division=0),
        "recall": of_answers(plain.recall_score, zero_division=0),
        "matthews": of_answers(plain.matthews_corrcoef),
        "average_precision": partial(by_class, plain.average_precision_score, undefined=None),
        "roc_auc": partial(by_class, plain.roc_auc_score, undefined=0.5),
        "log_loss": of_scores(plain.log_loss),
        **{f"top_{k}_accuracy": of_scores(plain.top_k_accuracy_score, k=k) for k in (2, 3, 5)},
    },
    ("multilabel", several): {
        "micro_f1": of_answers(plain.f1_score, average="micro", zero_division=0),
        "macro_f1": of_answers(plain.f1_score, average="macro", zero_division=0),
        "mean_average_precision": lambda one: plain.average_precision_score(one.truth, one.scores),
    },
    ("regression", numbers): {
        "rmse": of_answers(plain.root_mean_squared_error),
        "mae": of_answers(plain.mean_absolute_error),
        "r2": of_answers(plain.r2_score),
        "spearman": lambda one: np.nan_to_num(stats.spearmanr(one.truth, one.predicted).statistic),
    },
}
CASES = [
    pytest.param(OBJECTIVES.get(objective), name, make, oracle, id=f"{objective}-{name}")
    for (objective, make), oracles in ORACLES.items()
    for name, oracle in oracles.items()
]


def test_every_metric_has_an_oracle():
    for (objective, _), oracles in ORACLES.items():
        assert sorted(oracles) == OBJECTIVES.get(objective).metrics.names()


@pytest.mark.parametrize(("objective", "name", "make", "oracle"), CASES)
def test_a_metric_equals_its_namesake(objective, name, make, oracle):
    metric = objective.metrics.get(name)
    for seed in range(30):
        answers = make(np.random.default_rng(seed), metric)
        tolerance = {"rel": 1e-9, "abs": 0 if metric.has_unit else 1e-9}
        assert metric.compute(answers) == pytest.approx(oracle(answers), **tolerance), seed


@pytest.mark.parametrize(("objective", "name", "make", "oracle"), CASES)
def test_a_resample_scores_as_its_rows_do(objective, name, make, oracle):
    """So few rows that resamples miss classes, and rows in groups."""
    metric = objective.metrics.get(name)
    for seed in range(3):
        answers = make(np.random.default_rng(seed), metric)
        answers = answers.take(np.arange(9) % len(answers.truth))
        draws = Draws.of(9, np.array([0, 0, 1, 2, 3, 4, 5, 5, 6]), seed=1)
        [found] = objective().resampled(metric, [answers], draws)
        assert np.isfinite(found).all()
        for resample, value in enumerate(found[:12]):
            drawn = answers.take(draws.rows_of(resample))
            is_undefined = name == "roc_auc" and len(set(drawn.truth)) == 1
            assert value == pytest.approx(metric.compute(answers if is_undefined else drawn), rel=1e-6, abs=1e-6)
