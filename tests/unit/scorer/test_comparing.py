import re
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.metrics import f1_score

import datajoust
from datajoust.metrics import Outcome, accuracy
from datajoust.resampling.breakdowns import packed, restored
from datajoust.resampling.certainty import RankIndex
from datajoust.resampling.classification import by_run, resampled
from datajoust.resampling.comparison import compare
from datajoust.resampling.draws import Draws
from datajoust.resampling.similarity import alike, sketch
from datajoust.results import Result
from datajoust.results.details import Axis, Plot, Series
from datajoust.results.html.plots import draw_plot
from datajoust.results.overlays import overlaid
from tests.support import write_acquisition, write_debugging, written


def test_each_class_is_resampled_as_scikit_learn_would_score_it():
    truth, predicted = np.random.default_rng(0).integers(4, size=(2, 50))
    draws = Draws.of(50, None, 1)
    found = by_run(accuracy, [Outcome(truth, predicted, 4)], draws, classes_kept=4)[0, 1:]
    for number in (0, 500, 999):
        rows = draws.rows_of(number)
        assert found[:, number] == pytest.approx(f1_score(truth[rows], predicted[rows], average=None))


def test_the_interval_of_a_difference_holds_the_truth_about_95_times_in_100():
    rng, draws, truth, held = np.random.default_rng(0), Draws.of(300, None, 1), np.zeros(300, int), 0

    def result(is_right):
        score, spread = is_right.mean(), resampled(accuracy, [Outcome(truth, (~is_right).astype(int), 2)], draws)
        figures = {"score": score, "resamples": draws.widened(spread, score), "metric": "accuracy", "tasks": {}}
        return Result.model_construct(**figures, split="public", track_version="v")

    for _ in range(400):
        luck = rng.random(300)  # Most rows are right for both or for neither, so the pairing matters.
        low, high = compare(result(luck < 0.7), result((luck > 0.08) & (luck < 0.83)), accuracy).score.interval
        held += low <= 0.05 <= high
    assert 0.93 <= held / 400 <= 0.975


def test_lower_is_better_for_debugging_and_its_curves_lie_over_one_another(tmp_path):
    track = (
        datajoust.load(written(write_debugging, tmp_path / "repair", rows=60, noise={"rate": 0.5})).track().resampling()
    )
    task = track.spec.tasks[1]
    is_wrong = track.rows(task.train).labels(task.classes) != track.rows(task.true_rows).labels(task.classes)
    good, bad = (track.evaluate({"open": np.argsort(order)}) for order in (~is_wrong, is_wrong))
    found = compare(good, bad, track.measure)
    assert (found.score.better, found.score.difference > 0, found.tasks["open"].overlap.both) == ("first", True, 0)
    [plot] = overlaid({"good": good, "bad": bad})
    assert [series.title for series in plot.series] == ["good", "bad", "Target"]


def test_purchases_overlap_by_their_rows_and_a_breakdown_keeps_them(tmp_path):
    track = datajoust.load(written(write_acquisition, tmp_path / "market")).track().resampling()
    results = [track.evaluate(counts) for counts in ([10, 5, 0], [4, 8, 2])]
    stored = [restored(Result.model_validate(one.model_dump()), packed({"public": one})) for one in results]
    for pair in (results, stored):
        assert compare(*pair, track.measure).tasks["north"].overlap.model_dump() == {
            "both": 9,
            "only_first": 6,
            "only_second": 5,
        }


def test_sketches_find_near_copies_among_thousands():
    rng = np.random.default_rng(0)
    picks = [rng.choice(2000, 200, replace=False).tolist() for _ in range(1000)]
    picks += [[*picks[7][3:], 5001, 5002, 5003], picks[8][::-1], picks[9][:140] + picks[10][:60]]
    sketches = [sketch({"task": one}) for one in picks] + [sketch({"other task": picks[11]})]
    assert [pair[:2] for pair in alike(sketches)] == [(7, 1000), (8, 1001)]
    assert list(alike([])) == []


@pytest.mark.parametrize("higher_is_better", [True, False])
def test_a_revised_field_ranks_as_a_new_one_does(higher_is_better):
    teams = np.random.default_rng(0).integers(9, size=(30, 40)).astype(np.float32)
    field, present = RankIndex(RankIndex.of(teams[:20]).ordered, teams[20:], teams[:5]), teams[5:]
    ahead = (present[:, None] > present) if higher_is_better else (present[:, None] < present)
    assert (field.ranks(present, higher_is_better=higher_is_better) == 1 + ahead.sum(axis=0)).all()


@pytest.mark.parametrize(
    ("scale", "values"),
    [("linear", [0, 0]), ("linear", [-3e7, 1e-9]), ("log", [1e-6, 40]), ("log", [0, 5]), ("time", [1.8e9, 1.8e9])],
)
def test_a_plot_holds_its_points_and_its_labels_stay_text(scale, values):
    axis, markup = Axis(title="<i>", scale=scale), '<img src="x">'
    series = Series(title=markup, points=[(one, one) for one in values], labels=[markup] * 2, names_points=True)
    html = draw_plot(Plot(title=markup, x=axis, y=axis, series=[series]))
    assert not [one for one in ElementTree.fromstring(html).iter() if one.tag in ("img", "i")]
    places = [float(one) for pair in re.findall(r'<svg x="(\S+)%" y="(\S+)%"', html) for one in pair]
    assert len(places) == 4
    assert all(0 <= one <= 100 for one in places)
