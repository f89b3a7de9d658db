"""Regression and multi-label data, through every benchmark that takes them."""

import csv
import io
import json
import shutil

import numpy as np
import pytest
from sklearn import ensemble, linear_model, metrics, multioutput, neighbors

import datajoust
from datajoust.benchmarks.debugging.scoring import wrong_rows
from datajoust.data.submission import Submission
from datajoust.harvest.merging import merge
from datajoust.objectives.multilabel import Multilabel
from datajoust.objectives.regression import Regression, rmse
from datajoust.prepare.noise import Noise
from datajoust.resampling.certainty import climbs
from tests.support import add_subgroups, editing, selection_folder, write_acquisition, write_debugging, written
from tests.support.objectives import TAGS, prepared
from tests.support.plain import of_board

OBJECTIVES = ["regression", "multilabel"]
BETTER = {"selection": "medoids", "creation": "filtered", "debugging": "residuals", "acquisition": "summary-match"}


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    root = tmp_path_factory.mktemp("objectives")

    def make(objective, benchmark="selection"):
        if not (folder := root / f"{objective}-{benchmark}").exists():
            count = {"acquisition": 900, "creation": 600}.get(benchmark, 300)
            prepared(folder, objective, count, benchmark=benchmark, noise=Noise(rate=0.3))
            with editing(folder) as document:
                document["tracks"][0] |= {"trials": 2} if benchmark == "acquisition" else {}
                document["tracks"][0] |= {"model": "logistic_regression"} if objective == "multilabel" else {}
        return folder

    return make


@pytest.fixture
def changed(folder_of, tmp_path):
    """A copy of a challenge, with these settings."""

    def make(objective, benchmark="selection", /, task=(), **settings):
        shutil.copytree(folder_of(objective, benchmark), folder := tmp_path / "changed", dirs_exist_ok=True)
        with editing(folder) as document:
            document["tracks"][0] |= settings
            document["tracks"][0]["tasks"][0].update(task)
        return folder

    return make


def sent(text):
    return Submission("rows.csv", text.encode())


@pytest.mark.parametrize("benchmark", BETTER)
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_baselines_intervals_comparisons_and_harvests_work(folder_of, objective, benchmark):
    folder = folder_of(objective, benchmark)
    assert datajoust.check(folder) == []
    track = datajoust.load(folder).track()
    entries = {name: track.baseline(name) for name in track.baselines.methods}
    for entry in entries.values():
        track.validate(entry)
    found = track.compare(entries["random"], entries[BETTER[benchmark]]).score
    assert found.interval[0] <= found.difference <= found.interval[1]
    assert found.interval[0] < found.interval[1]
    if benchmark != "creation":  # Uploads have no consensus, whatever their labels.
        consensus = merge(track, [entries["random"]] * 2).submission
        assert track.evaluate(consensus).score == pytest.approx(found.first)
    namespace = {"np": np, "rng": np.random.default_rng(0), "track": track}
    exec(track.baselines.starter, namespace)
    track.validate({task.name: namespace["answer"](task) for task in track.tasks})


def forest(kind):
    return kind(n_estimators=5, random_state=0)


@pytest.mark.parametrize(
    ("objective", "model", "estimator"),
    [
        ("regression", "ridge", linear_model.Ridge()),
        ("regression", "knn", neighbors.KNeighborsRegressor()),
        ("regression", "gradient_boosting", ensemble.HistGradientBoostingRegressor(max_iter=5, min_samples_leaf=4)),
        ("regression", "random_forest", forest(ensemble.RandomForestRegressor)),
        ("multilabel", "logistic_regression", multioutput.MultiOutputClassifier(linear_model.LogisticRegression())),
        ("multilabel", "knn", neighbors.KNeighborsClassifier()),
        ("multilabel", "random_forest", forest(ensemble.RandomForestClassifier)),
        (
            "classification",
            "gradient_boosting",
            ensemble.HistGradientBoostingClassifier(max_iter=5, min_samples_leaf=4),
        ),
        ("classification", "random_forest", forest(ensemble.RandomForestClassifier)),
    ],
)
def test_a_score_is_what_scikit_learn_gives(changed, tmp_path, objective, model, estimator):
    parameters = {"gradient_boosting": {"max_iter": 5}, "random_forest": {"n_estimators": 5}}.get(model, {})
    settings = {"model": {"name": model, "parameters": parameters}, "cap": 40}
    if objective == "classification":
        track = datajoust.load(selection_folder(tmp_path / "c", metric="log_loss", **settings)).track()
    else:
        track = datajoust.load(changed(objective, **settings)).track()
    pool, test = track.task().pool, track.task().public
    result = track.evaluate(pool.ids[:40])
    estimator.fit(pool.vectors[:40].astype(float), pool.labels[:40])
    if objective == "regression":
        expected = {"rmse": metrics.root_mean_squared_error(test.labels, estimator.predict(test.vectors.astype(float)))}
    elif objective == "classification":
        expected = {"log_loss": metrics.log_loss(test.labels, estimator.predict_proba(test.vectors))}
    else:
        scores = np.transpose([one[:, 1] for one in estimator.predict_proba(test.vectors)])
        expected = {"micro_f1": metrics.f1_score(test.labels, estimator.predict(test.vectors), average="micro")}
        expected["mean_average_precision"] = metrics.average_precision_score(test.labels, scores)
    assert {name: result.metrics[name] for name in expected} == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("model", ["logistic_regression", "knn"])
def test_a_class_that_all_chosen_rows_or_none_have_is_answered_alike(changed, model):
    track = datajoust.load(changed("multilabel", model=model, cap=100)).track()
    pool = track.task().pool
    table = track.evaluate(pool.ids[pool.labels[:, 0] & ~pool.labels[:, 1]]).tasks["rows"].details["classes"]
    assert [row["recall"] for row in table.rows[:2]] == [1, 0]


def test_the_plot_of_residuals_shows_no_row_by_itself(folder_of):
    track = datajoust.load(folder_of("regression")).track()
    pool, test = track.task().pool, track.task().public
    [mean, *_] = track.evaluate(pool.ids[:40]).tasks["rows"].details["residuals"].series
    sizes = [int(label.split()[0]) for label in mean.labels]
    assert len(sizes) > 3
    assert min(sizes) >= 10
    assert sum(sizes) == len(test)
    assert np.average([x + y for x, y in mean.points], weights=sizes) == pytest.approx(test.labels.mean())


@pytest.fixture
def supplied(changed):
    def make(objective):
        folder = changed(objective, labels="supplied")
        path = folder / "data/pool.csv"
        path.write_text("".join(line.split(",")[0] + "\n" for line in path.read_text().splitlines()))
        track = datajoust.load(folder).track()
        return track, track.task().pool.ids

    return make


def test_supplied_classes_are_read_as_lists_as_joined_names_and_as_columns(supplied):
    track, (a, b, c, *_) = supplied("multilabel")
    forms = [
        sent(f"id,label\n{a},corn|oil\n{b},money-fx\n{c},\n"),
        sent(f"id,labels\n{a},\"['oil', 'Corn']\"\n{b},[money-fx]\n{c},[]\n"),
        sent(f"id;oil;corn;money-fx\n{a};1;TRUE;0\n{b};0;0;1.0\n{c};0;0;0\n"),
        track.submission({a: {"oil", "corn"}, b: np.array([False, True, False]), c: []}),
    ]
    for form in forms:
        subset = track.benchmark.read(track, form, ["public"]).answers["rows"]
        assert subset.labels.tolist() == [[True, False, True], [False, True, False], [False] * 3]
    track.validate(track.baseline("model-labels"))


@pytest.mark.parametrize(
    ("objective", "rows", "message"),
    [
        ("regression", "id,label\n{0},1.5\n{1},tall\n", 'line 3.*"tall" is not a number'),
        ("regression", "id,label\n{0},1.5\n{1},nan\n", 'line 3.*"nan" is not a number'),
        ("regression", "id,label\n{0},1.5\n{1},\n", "line 3.*has no label"),
        ("regression", "id,label\n{0},1.5\n{1},1e200\n", "line 3.*beyond"),
        ("regression", "id;label\n{0};1.500\n{1};2.250\n", "may or may not group thousands"),
        ("regression", "id,label\n{0},2\n{1},2.0\n", "needs labels that differ"),
        ("multilabel", "id,label\n{0},corn\n{1},corn|rice\n", 'line 3.*"rice" is not a class'),
        ("multilabel", "id,corn,oil,money-fx\n{0},1,0,0\n{1},0,,1\n", 'line 3.*"oil" is empty'),
        ("multilabel", "id,corn,oil\n{0},1,0\n{1},0,1\n", 'no "label" column'),
    ],
)
def test_a_wrong_label_is_rejected_at_its_line(supplied, objective, rows, message):
    track, ids = supplied(objective)
    with pytest.raises(datajoust.Rejected, match=message):
        track.validate(sent(rows.format(*ids)))


def test_the_wildest_labels_still_give_resamples_that_can_be_stored(supplied):
    track, ids = supplied("regression")
    track.spec = track.spec.model_copy(update={"metric": "r2"})
    result = track.resampling().evaluate({ids[0]: 1e15, ids[1]: -1e15, ids[2]: 1.5})
    assert np.isfinite(np.array(result.resamples, np.float32)).all()
    assert result.score < 0


def test_a_harvest_takes_the_median_number_and_the_classes_of_most_votes():
    rows = np.array([7, 3, 7, 7, 3])
    assert Regression().pooled(rows, np.array([1.0, 8, 90, 2, 4])).tolist() == [4, 2]
    tags = Multilabel(TAGS)
    votes = tags.parse(["corn|oil", "oil", "corn", "money-fx", "corn"])
    assert tags.texts(tags.pooled(rows, votes)) == ["oil", "corn"]


def test_a_challenge_s_own_rows_may_have_a_column_for_each_class(folder_of, changed):
    folder = changed("multilabel")
    for path in (folder / "data").glob("*.csv"):
        rows = list(csv.DictReader(io.StringIO(path.read_text())))
        lines = [[row["id"], *(str(int(tag in row["label"])) for tag in TAGS)] for row in rows]
        path.write_text("\n".join(map(",".join, [["id", *TAGS], *lines])))
    assert datajoust.check(folder) == []
    first, second = (datajoust.load(one).track() for one in (folder, folder_of("multilabel")))
    assert first.evaluate(first.baseline("random")).metrics == second.evaluate(second.baseline("random")).metrics
    with editing(folder) as document:
        document["tracks"][0]["labels"] = "supplied"
    assert [problem.rule for problem in datajoust.check(folder)] == ["pool-labels"]


def test_an_upload_may_have_a_column_for_each_class(folder_of):
    track = datajoust.load(folder_of("multilabel", "creation")).track()
    [content] = (joined := track.baseline("random")).files.values()
    rows = list(csv.DictReader(io.StringIO(content.decode())))
    lines = [[*(row[name] for name in "abcd"), *(str(int(tag in row["label"])) for tag in TAGS)] for row in rows]
    result = track.evaluate(sent("\n".join(map(",".join, [[*"abcd", *TAGS], *lines]))))
    assert (result.metrics, result.notes) == (track.evaluate(joined).metrics, [])


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_noise_makes_the_stated_share_of_labels_wrong(folder_of, objective):
    track = datajoust.load(folder_of(objective, "debugging")).track()
    wrong = wrong_rows(track, track.spec.tasks[1])
    assert wrong.sum() == round(0.3 * len(wrong))


def test_a_wrong_number_does_not_stand_out_as_a_copy_of_another_row_s():
    truth = np.random.default_rng(0).normal(size=200)
    noisy = Noise(rate=0.3).apply(Regression(), truth, truth[:, None], np.random.default_rng(0))
    assert sorted(noisy) == sorted(truth)
    assert (noisy != truth).sum() == 60


@pytest.mark.parametrize(("metric", "bound"), [("rmse", 1.05), ("r2", 0.95)])
def test_debugging_stops_within_five_percent_of_the_clean_model(changed, metric, bound):
    track = datajoust.load(changed("regression", "debugging", metric=metric)).track()
    task = track.evaluate(track.baseline("random")).tasks["task-1"]
    curve, sign = task.details["curve"], 1 if metric == "r2" else -1
    assert curve.target == pytest.approx(bound * task.metrics[f"{metric}_after"])
    leads = sign * (np.array([curve.start, *curve.values]) - curve.target)
    assert 0 < curve.reached_at == np.argmax(leads >= 0)
    assert track.spec.goal(np.float64(-2)) == pytest.approx(-2.1 if metric == "r2" else -1.9)


def test_buying_nothing_does_not_know_the_mean_of_a_subgroup(changed):
    track = datajoust.load(folder := changed("regression", "acquisition")).track()
    market = track.task(track.spec.tasks_of("public")[0].name)
    is_high = market.test.labels > np.median(market.test.labels)
    add_subgroups(folder, lambda row: is_high[row % len(is_high)], rank_by="worst-subgroup")
    nothing = {task.name: [0] * len(task.sellers) for task in track.spec.tasks}
    found = datajoust.load(folder).track().resampling().evaluate(nothing).tasks[market.name]
    guess = np.full(len(is_high), market.buyer.labels.mean())
    worst = min(metrics.r2_score(market.test.labels[rows], guess[rows]) for rows in (is_high, ~is_high))
    assert found.score == pytest.approx(0.98 * worst + 0.02)
    assert worst < -0.5


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_ranks_badges_and_the_ladder_follow_an_error_in_any_unit(unit):
    luck = np.random.default_rng(0).normal(size=(4, 1000))
    scores = unit * np.array([10, 10.01, 14, 20])
    resamples = (scores[:, None] + unit * (luck[0] + 0.1 * luck)).astype("<f4")
    first, second, third, _ = of_board(scores, resamples, [False, False, False, True], rmse)
    assert (first.rank_range, second.may_lead, third.may_lead, third.beats_baselines) == ((1, 2), True, False, True)
    steps = [climbs(scores[n], resamples[n], scores[1], resamples[1], rmse) for n in range(3)]
    assert steps == [False, False, False]
    assert climbs(scores[0], resamples[0], scores[2], resamples[2], rmse)
    assert rmse.format(scores[0]) != rmse.format(scores[1])


@pytest.mark.parametrize(
    ("objective", "benchmark", "settings", "message"),
    [
        ("regression", "selection", {"metric": "accuracy"}, "accuracy is a metric of classification; those of regr"),
        ("regression", "selection", {"model": "svc"}, "svc is a model for classification.*for regression are .*ridge"),
        ("regression", "selection", {"task": {"classes": ["a", "b"]}}, "regression has no classes"),
        ("regression", "selection", {"conventions": "dataperf-2023"}, "these are for classification"),
        ("regression", "selection", {"objective": "regresion"}, 'did you mean "?regression'),
        ("regression", "acquisition", {"metric": "rmse"}, "higher must be better, up to 1; use r2"),
        ("regression", "debugging", {"task": {"noise": {"kind": "class-dependent", "rate": 0.2}}}, "for classific"),
        ("regression", "debugging", {"model": "convnet"}, "for every wrong label, and convnet is too slow"),
        ("multilabel", "selection", {"task": {"classes": ["a|b", "c"]}}, "would be read as a list"),
        ("multilabel", "selection", {"task": {"classes": TAGS[:2]}}, "not different classes of the task"),
    ],
)
def test_check_refuses_a_pairing_that_makes_no_sense(changed, objective, benchmark, settings, message):
    problems = datajoust.check(changed(objective, benchmark, **settings))
    with pytest.raises(datajoust.InvalidChallenge, match=message):
        raise datajoust.InvalidChallenge(*problems)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"metric": "rmse"}, "rmse is a metric of regression"),
        ({"model": "ridge"}, "ridge is a model for regression"),
        ({"metric": "top_3_accuracy"}, "is always 1 with fewer than 4 classes"),
        ({"metric": "log_loss", "model": "svc"}, "needs probabilities, which svc does not give"),
    ],
)
def test_check_refuses_a_classification_track_that_makes_no_sense(tmp_path, settings, message):
    with editing(folder := selection_folder(tmp_path / "c")) as document:
        document["tracks"][0] |= settings
    [problem] = datajoust.check(folder)
    assert message in problem.message


@pytest.mark.parametrize("model", ["svc", "softmax_sgd"])
def test_a_class_that_was_never_taught_ranks_last_even_beside_negative_scores(tmp_path, model):
    folder = selection_folder(tmp_path / "c", model=model, metric="top_2_accuracy")
    track = datajoust.load(folder).track()
    pool, test = track.task().pool, track.task().public
    assert track.evaluate(pool.ids[pool.labels != "owl"][:20]).score == np.mean(test.labels != "owl")


@pytest.mark.parametrize(("write", "metric"), [(write_debugging, "macro_f1"), (write_acquisition, "roc_auc")])
def test_debugging_and_acquisition_take_other_metrics_of_classification(tmp_path, write, metric):
    track = datajoust.load(written(write, tmp_path / "c", metric=metric)).track().resampling()
    result = track.evaluate(track.baseline("random"))
    low, high = track.interval(result)
    assert low < high
    assert any(name.startswith(metric) for name in result.metrics)


def test_an_objective_s_defaults_survive_storage(changed):
    folder = changed("multilabel", metric="macro_f1")
    spec = datajoust.load(folder).track().spec
    assert type(spec).model_validate(json.loads(json.dumps(spec.definition()))).metric == "macro_f1"
    with editing(folder := changed("regression")) as document:
        del document["tracks"][0]["model"], document["tracks"][0]["metric"]
    spec = datajoust.load(folder).track().spec
    assert (spec.model.name, spec.metric) == ("ridge", "rmse")
