"""Each fast model gives its plain form's predictions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from datajoust.core import lbfgs
from datajoust.core.compute import scoring_conditions
from datajoust.models import MODELS, logistic, speech_vote
from tests.support import blobs, plain


@pytest.fixture(autouse=True)
def _as_when_scoring():
    with scoring_conditions():
        yield


@st.composite
def problems(draw, most_classes=7):
    """Training rows, with gaps in the class numbers, and perhaps a class of one row and repeated vectors."""
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    classes, width = draw(st.integers(2, most_classes)), draw(st.sampled_from([1, 3, 20, 130]))
    train, labels = blobs(rng, draw(st.integers(classes, 150)), classes, width)
    if draw(st.booleans()):
        labels[np.flatnonzero(labels == 0)[1:]] = 1
    if draw(st.booleans()):
        train[: len(train) // 3] = train[len(train) - len(train) // 3 :]
    return train, labels * 2 + 1, np.vstack([blobs(rng, 200, classes, width)[0], train[:5]])


@given(problems(), st.sampled_from([{}, {"C": 0.01}, {"C": 100, "max_iter": 7}, {"tol": 0.01}]))
def test_logistic_regression(problem, parameters):
    train, labels, test = problem
    found = MODELS.get("logistic_regression")(**parameters).fit(train, labels, [0])(test, with_scores=True)
    expected = LogisticRegression(**parameters).fit(train.astype(float), labels)
    chances = expected.predict_proba(test.astype(float))
    assert found.scores[0] == pytest.approx(chances, abs=1e-9)
    # Classes with the same rows tie, and then the last bit decides.
    is_clear = np.diff(np.sort(chances))[:, -1] > 1e-9
    assert found.labels[0][is_clear].tolist() == expected.predict(test.astype(float))[is_clear].tolist()


def slow_to_fit(classes):
    """Its columns differ so in scale that the search is cut off, and any other rounding would show."""
    rng = np.random.default_rng(0)
    train, labels = blobs(rng, 300, classes, 40)
    return np.float32(train * np.logspace(0, 3, 40)), np.where(rng.random(300) < 0.3, 0, labels)


def logistic_scores(train, labels):
    return MODELS.get("logistic_regression")().fit(train, labels, [0])(train, with_scores=True).scores[0]


@pytest.mark.parametrize("classes", [2, 10])
def test_scipys_routine_takes_the_steps_of_its_minimize(classes, monkeypatch):
    assert lbfgs.load_routine(), "compare this release's `_minimize_lbfgsb` with `minimum`, and add it to those known"
    direct = logistic_scores(*slow_to_fit(classes))
    monkeypatch.setattr(lbfgs, "load_routine", lambda: None)
    assert direct.tolist() == logistic_scores(*slow_to_fit(classes)).tolist()


def test_the_compiled_loss_serves_only_a_search_too_short_for_its_rounding_to_matter(monkeypatch):
    quick, slow = blobs(np.random.default_rng(0), 300, 2, 40), slow_to_fit(2)
    expected = [logistic_scores(*one) for one in (quick, slow)]
    monkeypatch.setattr(logistic, "_COMPILED_FROM_VALUES", 0)
    assert logistic_scores(*slow).tolist() == expected[1].tolist()
    monkeypatch.delattr(logistic, "_loss")
    assert logistic_scores(*quick) == pytest.approx(expected[0], abs=1e-10)


@given(problems(), st.sampled_from([0, 30, 1e4]))
def test_speech_vote_in_single_precision_gives_the_labels_of_double(problem, offset):
    train, labels, test = problem
    predict = MODELS.get("dataperf_speech_vote")().fit(train + offset, labels, [5, 69])
    assert predict(test + offset).labels.tolist() == predict(test + offset, with_scores=True).labels.tolist()


@given(problems(), st.booleans())
def test_speech_vote(problem, kernel_fits):
    train, labels, test = problem
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(speech_vote, "_MAX_KERNEL_VALUES", 2**24 * kernel_fits)
        found = MODELS.get("dataperf_speech_vote")().fit(train, labels, [5, 69])(test, with_scores=True)
    for run, seed in enumerate([5, 69]):
        expected = plain.vote(seed).fit(train, labels)
        assert found.scores[run] == pytest.approx(expected.predict_proba(test), abs=1e-6)
        assert found.labels[run].tolist() == expected.predict(test).tolist()


@settings(max_examples=25)
@given(problems(most_classes=2))
def test_two_layer(problem):
    train, labels, test = problem
    found = MODELS.get("dataperf_two_layer")().fit(train, labels, [42])(test, with_scores=True)
    expected = plain.TwoLayer(42).fit(train, labels // 2)
    assert found.scores[0, :, 1] == pytest.approx(expected.probability(test), abs=1e-3)
    assert (found.labels[0] // 2).tolist() == expected.predict(test).tolist()


@settings(max_examples=8)
@given(problems(most_classes=4).filter(lambda problem: len(set(problem[1])) > 2))
def test_two_layer_with_more_classes_sets_each_against_the_rest(problem):
    train, labels, test = problem
    found = MODELS.get("dataperf_two_layer")().fit(train, labels, [7])(test, with_scores=True)
    expected = np.column_stack(
        [plain.TwoLayer(7).fit(train, labels == one).probability(test) for one in np.unique(labels)]
    )
    assert found.scores[0] == pytest.approx(expected, abs=1e-3)
