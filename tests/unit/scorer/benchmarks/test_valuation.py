import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression, Ridge

import datajoust
from datajoust.benchmarks.valuation.baselines.leave_one_out import PENALTY, leave_one_out
from datajoust.benchmarks.valuation.scoring import lower_cluster
from datajoust.data.rows import write_rows
from datajoust.data.submission import Submission
from datajoust.scoring.matching import needs_of
from tests.support import editing, write_acquisition, write_debugging, written
from tests.support.objectives import prepared

ROWS = 60


def valuation(folder, **settings):
    return written(write_debugging, folder, benchmark="valuation", rows=ROWS, **settings)


@pytest.fixture(scope="module")
def track(tmp_path_factory):
    return datajoust.load(valuation(tmp_path_factory.mktemp("c"))).track()


@pytest.fixture(scope="module")
def is_bad(track):
    task = track.spec.tasks[1]
    return track.rows(task.train).labels(task.classes) != track.rows(task.true_rows).labels(task.classes)


def entry(values, rows=range(ROWS), header="id,value\n", separator=","):
    lines = (f"truth-{row}{separator}{value}\n" for row, value in zip(rows, values, strict=True))
    return Submission("open.csv", (header + "".join(lines)).encode())


def test_the_score_is_the_mean_of_a_plain_fit_after_each_step(track):
    values, task = np.random.default_rng(0).normal(size=ROWS), track.task("open")

    def accuracy(removed):
        kept = np.sort(np.argsort(values)[removed:])
        model = LogisticRegression().fit(task.train.vectors[kept].astype(float), task.train.labels[kept])
        return model.score(task.test.vectors, task.test.labels)

    curve, result = [accuracy(removed) for removed in range(0, 31, 3)], track.resampling().evaluate(entry(values))
    assert [result.score, result.metrics["accuracy_before"]] == pytest.approx([np.mean(curve[1:]), curve[0]])
    assert [y for _, y in result.tasks["open"].details["removal"].series[0].points] == pytest.approx(curve)
    low, high = track.interval(result)
    assert low < result.score < high


def test_values_that_single_out_the_bad_rows_find_them_all(track, is_bad):
    best, worst = (track.evaluate(entry(sign * is_bad)) for sign in (-1, 1))
    assert (best.metrics["detection_f1"], best.metrics["detection_ap"], worst.metrics["detection_f1"]) == (1, 1, 0)
    assert best.score > worst.score + 0.1


@given(st.lists(st.integers(-20, 20), min_size=2, max_size=12, unique=True), st.sampled_from([1e-300, 1, 1e28]))
def test_no_other_two_clusters_are_tighter(numbers, scale):
    def looseness(is_low):
        return sum(((part - part.mean()) ** 2).sum() for part in (values[is_low], values[~is_low]))

    values = np.array(numbers, float)
    tightest = min(looseness(values < edge) for edge in sorted(numbers)[1:])
    assert looseness(lower_cluster(values * scale)) == pytest.approx(tightest)


def test_constant_values_find_nothing_and_the_order_of_the_file_breaks_no_tie(track, is_bad):
    results = [track.evaluate(entry([7] * ROWS, np.argsort(sign * is_bad))) for sign in (-1, 1)]
    assert results[0].tasks == results[1].tasks
    assert [results[0].metrics[name] for name in ("detection_f1", "detection_ap")] == pytest.approx([0, 0.3])


def test_constant_values_gain_nothing_where_the_bad_rows_are_stored_first(tmp_path):
    task = datajoust.load(folder := valuation(tmp_path / "c")).track().task("open")
    labels = task.track.rows(task.spec.true_rows).labels(task.classes).copy()
    labels[:18] -= 1
    write_rows(folder / task.spec.train.rows, task.train.ids, [task.classes[label] for label in labels])
    result = datajoust.load(folder).track().evaluate(entry([0] * ROWS))
    assert dict(result.tasks["open"].details["search"].series[0].points)[30] < 0.6


def test_setting_one_row_apart_does_not_tell_whether_it_is_bad(track, is_bad):
    """The first step removes three rows, so which of them is lowest changes nothing that is trained."""
    rows = [np.flatnonzero(is_bad)[0], *np.flatnonzero(~is_bad)[:2]]
    results = []
    for lowest in rows[:2]:
        values = np.zeros(ROWS)
        values[rows], values[lowest] = -1, -100
        results.append(track.evaluate(entry(values)))
    assert results[0].metrics["detection_f1"] > results[1].metrics["detection_f1"] == 0
    shown = [result.without_sealed().model_dump(exclude={"submission_sha256"}) for result in results]
    assert shown[0] == shown[1]
    assert [one["kind"] for one in shown[0]["tasks"]["open"]["details"].values()] == ["plot", "sealed"]


@pytest.mark.parametrize(
    ("submission", "rule"),
    [
        (entry([1], [0]), "missing-rows"),
        (entry(range(ROWS + 1), [*range(ROWS), 0]), "repeated-id"),
        (entry(range(ROWS + 1), range(ROWS + 1)), "unknown-id"),
        *((entry([odd, *range(1, ROWS)]), "not-a-number") for odd in ("nan", "-inf", "", "low", "1e999")),
        (entry(["1,000"] * ROWS, header="id;value\n", separator=";"), "ambiguous-number"),
        (Submission("open.csv", b"0.5\n" * ROWS), "header"),
    ],
)
def test_every_row_needs_exactly_one_finite_number(track, submission, rule):
    with pytest.raises(datajoust.Rejected) as caught:
        track.evaluate(submission)
    assert {(problem.rule, problem.file) for problem in caught.value.problems} == {(rule, "open.csv")}


def test_the_form_of_the_values_changes_nothing(track):
    values = np.random.default_rng(0).permutation(ROWS) / 8 - 3
    with_commas = [str(value).replace(".", ",") for value in values]
    forms = [entry(with_commas, header="My values\nID;Value\n", separator=";"), entry(values * 1e-9, header="")]
    forms += [{"open": values}, {"open": {f"truth-{row}": values[row] for row in reversed(range(ROWS))}}]
    expected = track.evaluate(entry(values)).metrics
    assert [track.evaluate(form).metrics for form in forms] == [expected] * len(forms)


def test_the_leave_one_out_baseline_equals_a_fit_without_each_row(track):
    task = track.task("open").visible
    centre, scale = task.vectors.mean(axis=0), np.sqrt(task.vectors.var(axis=0).sum())
    train, clean = (np.c_[(one - centre) / scale, np.ones(len(one))] for one in (task.vectors, task.validation_vectors))

    def error(kept):
        model = Ridge(PENALTY, fit_intercept=False).fit(train[kept], np.eye(3)[task.labels[kept]])
        return ((model.predict(clean) - np.eye(3)[task.validation_labels]) ** 2).sum(axis=1).mean()

    rows = np.arange(ROWS)
    assert leave_one_out(task, None) == pytest.approx([error(rows != row) - error(rows) for row in rows])


def test_check_refuses_a_metric_that_the_task_cannot_have(tmp_path):
    with editing(folder := valuation(tmp_path / "c")) as document:
        document["tracks"][0]["metric"] = "f1"
    assert "f1 needs two classes" in "\n".join(map(str, datajoust.check(folder)))


def test_no_conventions_turn_off_the_checks_between_tasks(tmp_path):
    with editing(folder := valuation(tmp_path / "c")) as document:
        document["tracks"][0]["conventions"] = "dataperf-2023"
    [problem] = datajoust.check(folder)
    assert "conventions" in problem.message


@pytest.mark.parametrize(
    ("write", "settings", "fits"), [(write_debugging, {"benchmark": "valuation"}, 3 * 11), (write_acquisition, {}, 10)]
)
def test_a_slow_model_gets_time_for_every_step_and_trial(tmp_path, write, settings, fits):
    with editing(folder := written(write, tmp_path / "c", **settings)) as document:
        document["tracks"][0] |= {"model": {"name": "convnet", "parameters": {"fit_seconds": 100}}, "seeds": [0, 1, 2]}
    assert needs_of(datajoust.load(folder).track()).seconds == fits * 3 * 100


@pytest.mark.parametrize("objective", ["regression", "multilabel"])
def test_the_baselines_find_bad_rows_of_other_objectives(tmp_path, objective):
    track = prepared(tmp_path / "c", objective, count=600, benchmark="valuation")
    assert datajoust.check(tmp_path / "c") == []
    scores, precisions = {}, {}
    for name in track.baselines.methods:  # Over all three tasks, since each has only 70 training rows.
        results = track.evaluate_splits(track.baseline(name), track.splits).values()
        scores[name] = np.mean([one.score for one in results])
        precisions[name] = np.mean([one.metrics["detection_ap"] for one in results])
    assert precisions.pop("random") + 0.1 < min(precisions.values())
    assert scores.pop("random") + 0.02 < max(scores.values())
    assert track.interval(track.resampling().evaluate(track.baseline("random")))
