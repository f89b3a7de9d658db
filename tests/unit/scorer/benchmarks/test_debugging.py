from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import datajoust
from datajoust.benchmarks.debugging.baselines.knn_shapley import shapley_values
from datajoust.benchmarks.debugging.reading import read_order
from datajoust.benchmarks.debugging.visible import VisibleTask
from datajoust.data.rows import write_rows
from datajoust.data.submission import Submission
from datajoust.models.softmax_sgd import SoftmaxSgd
from datajoust.objectives.classification import Classification
from datajoust.prepare.noise import Noise
from tests.support import editing, plain, write_debugging, written

MODELS = {"logistic_regression": LogisticRegression, "svc": SVC, "knn": KNeighborsClassifier}


def arrays(track, task):
    train, test = track.rows(task.train), track.rows(task.test)
    labels = (rows.labels(task.classes) for rows in (train, track.rows(task.true_rows), test))
    return train.vectors.astype(float), test.vectors.astype(float), *labels


def entry(order):
    return Submission("open.txt", "\n".join(map(str, order)).encode())


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=15)
@given(st.sampled_from(list(MODELS)), st.integers(2, 5), st.integers(6, 30), st.booleans(), st.integers(0, 99))
def test_the_curve_equals_a_fit_after_every_row(tmp_path_factory, model, classes, rows, published, seed):
    options = {"model": model, "classes": list("abcde"[:classes]), "rows": rows}
    options |= {"conventions": "dataperf-2023"} if published else {}
    track = datajoust.load(written(write_debugging, tmp_path_factory.mktemp("c"), **options)).track()
    train, test, given, truth, expected = arrays(track, track.spec.tasks[1])
    order = np.random.default_rng(seed).permutation(rows)
    curve = plain.repair_curve(MODELS[model], train, given, truth, order, test, expected).round(2 if published else 15)
    result = track.evaluate(entry(order)).tasks["open"]
    assert [result.details["curve"].start, *result.details["curve"].values] == pytest.approx(curve)
    reached = next(k for k in range(published, rows + 1) if curve[k] >= 0.95 * curve[-1] - 1e-12 * (not published))
    area = (curve[1:] + curve[:-1]).mean() / 2
    assert list(result.metrics.values()) == pytest.approx([(reached - published) / rows, area, curve[0], curve[-1]])


@pytest.fixture
def folder(tmp_path):
    return written(write_debugging, tmp_path / "c")


def test_only_practice_tasks_are_given_whole_and_only_their_curves_are_unsealed(folder):
    track = datajoust.load(folder).track()
    secrets = [name for name in track.files.visible if "truth.csv" in name or "test" in name]
    assert secrets == ["data/practice/test.csv", "data/practice/test.npy", "data/practice/truth.csv"]
    results = track.evaluate_splits(track.baseline("random"), track.splits)
    kinds = [task.details["curve"].kind for one in results.values() for task in one.without_sealed().tasks.values()]
    assert kinds == ["curve", "sealed", "sealed"]


def test_the_site_needs_the_private_tasks_but_not_the_practice_ones(folder):
    track = datajoust.load(folder).track()
    files = track.baseline("random").files
    track.validate(Submission.of_files({name: files[name] for name in ("open.txt", "final.txt")}))
    with pytest.raises(datajoust.Rejected, match="no file for task final"):
        track.validate(entry(range(30)))


@pytest.mark.parametrize(
    "text",
    [
        "2\n0\n3\n1",
        "My order\n\n2\n 0 \n\n3\n1\n\n",
        "2,0,3,1\n",
        "2;0;3;1",
        "2 0 3 1",
        "[2, 0,\n 3, 1]",
        "[2 0 3 1]",
        "2.000000000000000000e+00\n0.0\n3.0\n1.0\n",
        "Row\n2\n0\n3\n1\n",
        ",row,why\n0,2,a\n1,0,b\n2,3,c\n3,1,d\n",
        ",0\n0,2\n1,0\n2,3\n3,1\n",
    ],
)
def test_orders_as_people_save_them(text):
    assert read_order("a.txt", text, 4).tolist() == [2, 0, 3, 1]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("2\n", [(1, "partial-order")]),
        ("0\n1\n2\n3\n1\n", [(5, "repeated-row")]),
        ("1\n2\n3\n4\n", [(4, "out-of-range"), (4, "partial-order")]),
        ("0\n1\n2\n3\n-1\n1.5\nx\n", [(5, "negative-number"), (6, "fractional-number"), (7, "not-a-number")]),
        ("2,0.9\n0,0.8\n3,0.1\n1,0\n", [(1, "columns")]),
    ],
)
def test_a_bad_order_is_rejected_by_line_and_rule(tmp_path, text, found):
    track = datajoust.load(written(write_debugging, tmp_path / "c", rows=4)).track()
    with pytest.raises(datajoust.Rejected) as caught:
        track.evaluate(Submission("open.txt", text.encode()))
    assert [(problem.line, problem.rule) for problem in caught.value.problems] == found


def test_noise_makes_exactly_the_stated_share_wrong():
    truth, rng = np.arange(300) % 3, np.random.default_rng(0)
    vectors = np.array([[0.0], [1.0], [5.0]])[truth]

    def confusion(**settings):
        return np.bincount(truth * 3 + Noise(**settings).apply("abc", truth, vectors, rng), minlength=9).reshape(3, 3)

    assert confusion(rate=0.3).trace() == 210
    assert confusion(rate=0.3).min() > 0
    assert confusion(kind="class-dependent", rate=0.2).tolist() == [[80, 20, 0], [20, 80, 0], [0, 20, 80]]
    flips = {"A": {"b": 0.1, "c": 0.25}}
    assert confusion(kind="class-dependent", flips=flips).tolist() == [[65, 10, 25], [0, 100, 0], [0, 0, 100]]


def test_noise_is_injected_once_and_real_noise_needs_no_setting(cli, folder):
    (folder / "data/open/train.csv").unlink()
    assert "run `datajoust derive`" in cli("check", folder).err
    assert cli("derive", folder).out.count("Wrote") == 1
    assert cli("derive", folder).out == "Everything is up to date.\n"
    with editing(folder) as document:
        del document["tracks"][0]["tasks"][1]["noise"]
    assert datajoust.check(folder) == []


def test_check_finds_missing_truth_and_rows_shared_between_splits(folder):
    write_rows(folder / "data/open/truth.csv", ["truth-0", "truth-1"], ["cat", "dog"])
    np.save(folder / "data/final/test.npy", np.load(folder / "data/practice/test.npy")[::-1])
    assert [problem.rule for problem in datajoust.check(folder)] == ["missing-truth", "shared-rows"]


def test_knn_shapley_equals_the_definition():
    rng, count = np.random.default_rng(0), 6
    rows = (rng.random((count, 2)), np.array([0, 1, 1, 0, 1, 0]), rng.random((1, 2)), np.array([1]))
    task = VisibleTask(2, *rows, Classification())
    distances = np.linalg.norm(task.vectors - task.validation_vectors, axis=1)

    def worth(rows):
        return sum(task.labels[row] == 1 for row in sorted(rows, key=distances.__getitem__)[:2]) / 2

    def value(row):
        subsets = (rows for size in range(count) for rows in combinations(set(range(count)) - {row}, size))
        return sum((worth((*rows, row)) - worth(rows)) / comb(count - 1, len(rows)) for rows in subsets) / count

    assert shapley_values(task, 2) == pytest.approx([value(row) for row in range(count)])


def test_spare_seeds_are_fitted_at_eleven_steps_of_a_long_curve(tmp_path, monkeypatch):
    track = datajoust.load(
        written(write_debugging, tmp_path / "c", model="softmax_sgd", rows=50, noise={"rate": 0.4})
    ).track()
    entry, fit, seed_counts = track.baseline("random"), SoftmaxSgd.fit, []
    monkeypatch.setattr(SoftmaxSgd, "fit", lambda *given: seed_counts.append(len(given[-1])) or fit(*given))
    result = track.resampling().evaluate(entry)
    assert seed_counts.count(4) == 11 * len(result.tasks) < seed_counts.count(1)
    assert result.score == track.evaluate(entry).score
