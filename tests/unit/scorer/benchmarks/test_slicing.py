import shutil

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

import datajoust
from datajoust.benchmarks.slicing.recipe import SlicingRecipe
from datajoust.benchmarks.slicing.scoring import hidden_slices
from datajoust.core.errors import Refused, Rejected
from datajoust.data.submission import Submission
from datajoust.prepare.datasets import Dataset
from datajoust.prepare.embedders.columns import Column, Features
from datajoust.prepare.options import Options
from datajoust.prepare.writer import derive_files
from tests.support import blobs, editing, written


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return written(SlicingRecipe().write_example, tmp_path_factory.mktemp("slicing") / "digits")


@pytest.fixture(scope="module")
def track(folder):
    return datajoust.load(folder).track()


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "copy")


def slices_of(track, name="task-1"):
    return hidden_slices(track, track.task(name).spec)


def result_of(track, rankings, name="task-1"):
    return track.evaluate({name: rankings}, track.task(name).spec.split)


def outsiders(track, name="task-1"):
    return np.setdiff1d(np.arange(len(track.task(name).test)), np.concatenate([*slices_of(track, name).values()]))


def lines_of(track, rows, ranking="a"):
    return "".join(f"{one},{ranking}\n" for one in track.task("task-1").test.ids[rows])


def scored_text(track, text):
    return track.evaluate(Submission.of_files({"task-1.csv": text.encode()}), "public")


def test_each_slice_is_matched_with_its_best_ranking_by_the_first_ten_rows(track):
    (first, second, third), others = slices_of(track).values(), outsiders(track)
    rankings = [[*first[:7], *second[:3]], [*others[:6], *second[:4]], [*others[:10], *third]]
    assert result_of(track, rankings).score == pytest.approx((0.7 + 0.4 + 0) / 3)
    assert result_of(track, [third, first, second]).score == 1


def test_the_planted_slices_are_coherent_and_the_model_fails_on_them(track):
    for task in track.tasks:
        seen, slices = task.visible, slices_of(track, task.name)
        assert list(slices) == ["correlated", "mislabelled", "rare"]
        assert seen.is_wrong[outsiders(track, task.name)].mean() < 0.2
        for rows in slices.values():
            [label] = set(seen.labels[rows])
            assert seen.is_wrong[rows].mean() > 0.4
            rest = np.setdiff1d(np.flatnonzero(seen.labels == label), rows)
            assert pdist(seen.vectors[rows]).mean() < cdist(seen.vectors[rows], seen.vectors[rest]).mean()


def test_clusters_of_errors_beat_low_confidence_which_beats_random(track):
    random, confidence, clusters = (track.evaluate(track.baseline(name)).score for name in track.baselines.methods)
    assert random + 0.1 < confidence < clusters - 0.3


# The cheapest cheats


def test_one_sure_row_cannot_fill_a_ranking(track):
    sure = slices_of(track)["rare"][0]
    with pytest.raises(Rejected, match=f"position {sure} is given more than once"):
        result_of(track, [[sure] * 10])
    with pytest.raises(Rejected, match="has 1 row, and needs at least 10"):
        result_of(track, [[sure]])


def test_more_rankings_are_no_more_guesses(track):
    with pytest.raises(Rejected, match="there are 6 rankings"):
        result_of(track, np.arange(60).reshape(6, 10))
    rare = slices_of(track)["rare"]
    assert result_of(track, [rare] * 5).score == result_of(track, [rare]).score == pytest.approx(1 / 3)


def test_ties_cannot_be_sent_and_the_given_order_tells_nothing(track):
    tied = "id,ranking,weight\n" + lines_of(track, slice(None), "a,1")
    with pytest.raises(Rejected, match="order of their lines alone; sort them, and leave out weight"):
        scored_text(track, tied)
    for order in (np.arange(50), np.argsort(track.task("task-1").test.ids)[:50]):
        assert result_of(track, order.reshape(5, 10)).score < 0.25


def test_a_result_tells_no_more_of_the_slices_than_its_score(track):
    (first, second, _), others = slices_of(track).values(), outsiders(track)
    is_wrong = track.task("task-1").visible.is_wrong
    one, other = (rows[is_wrong[rows]][0] for rows in (first, second))
    shown = [
        result_of(track, [ranking]).without_sealed().tasks
        for ranking in ([one, *others[:9]], [*others[:9], other], [one, *others[:9], *second])
    ]
    assert shown[0] == shown[1] == shown[2]
    assert result_of(track, [np.arange(10)], "practice").without_sealed().tasks["practice"].details["slices"].series


def test_probing_the_public_task_does_not_help_on_the_private_one(track):
    """As if scores had given away every public slice: their places and their vectors are tried on the private task."""
    public, private = (track.task(name).visible for name in ("task-1", "task-2"))
    found = list(slices_of(track).values())
    places = [rows % len(private.labels) for rows in found]
    alike = [np.linalg.norm(private.vectors - public.vectors[rows].mean(axis=0), axis=1).argsort() for rows in found]
    assert max(result_of(track, rankings, "task-2").score for rankings in (places, alike)) < 0.35


# Files


def test_a_file_is_read_however_it_was_saved(track):
    rare, others = slices_of(track)["rare"][:10], outsiders(track)[:10]
    pairs = zip(lines_of(track, rare, "A").splitlines(), lines_of(track, others, "b").splitlines(), strict=True)
    mixed = [line for pair in pairs for line in pair]
    for text in (
        "\n".join(mixed),
        "My slices\n\nID;Slice\n" + "\r\n".join(mixed).replace(",", ";").replace(";A", ";a", 3),
        ",id,ranking\n" + "".join(f"{number},{line}\n" for number, line in enumerate(mixed)),
    ):
        assert scored_text(track, text).score == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,ranking\n{ten}nobody,a\n", 'line 12: id "nobody" is not in this task\'s test rows'),
        ("id,ranking\n{ten}{one}\n", "line 12: this line names no ranking"),
        ("{one},a\nid,ranking\n{ten}", "line 1: this row stands above the header"),
        ("id\n{one}\n", 'there is no "ranking" column'),
        ("id,ranking\n", "the file lists no rows"),
    ],
)
def test_a_rejection_names_the_line_and_the_cause(track, text, message):
    with pytest.raises(Rejected, match=message):
        scored_text(track, text.format(ten=lines_of(track, np.arange(10)), one=track.task("task-1").test.ids[20]))


def test_an_organizer_can_bring_slices_and_predictions(copy, track):
    with editing(copy) as document:
        for task in document["tracks"][0]["tasks"]:
            del task["train"]
    own = datajoust.load(copy).track()
    assert (datajoust.check(copy), "Fixed model" in own.description.facts) == ([], False)
    assert own.evaluate(own.baseline("error-clusters")).score == track.evaluate(track.baseline("error-clusters")).score


def test_check_finds_slices_and_predictions_that_cannot_be_played(copy, track):
    ids, is_wrong = track.task("task-1").test.ids, track.task("task-1").visible.is_wrong
    slices = {"tiny": [3], "block": range(20, 40), "easy": np.flatnonzero(~is_wrong)[::9]}
    lines = (f"{ids[row]},{name}\n" for name, rows in slices.items() for row in rows)
    (copy / "data/task-1/slices.csv").write_text("id,slice\n" + "".join(lines))
    (copy / "data/task-2/slices.csv").write_text("id,slice\nnobody,a\n")
    np.save(path := copy / "data/practice/predictions.npy", 2 * np.load(path))
    report = "\n".join(map(str, datajoust.check(copy)))
    for part in ('"tiny" has 1 row', '"block" stand together', 'no worse on slice "easy"', "nobody", "add up to 1"):
        assert part in report


def test_slices_are_planted_again_only_where_both_files_are_gone(copy):
    for name in ("task-1/slices.csv", "task-1/predictions.npy", "task-2/predictions.npy"):
        (copy / "data" / name).unlink()
    with editing(copy) as document:
        document["tracks"][0]["model"] = "svc"  # It gives margins.
    assert "run `datajoust derive`" in "\n".join(map(str, datajoust.check(copy)))
    assert derive_files(copy, np.random.default_rng(0)) == ["data/task-1/slices.csv", "data/task-1/predictions.npy"]
    assert [problem.rule for problem in datajoust.check(copy)] == ["missing-file"]


def test_too_few_rows_are_refused(tmp_path):
    def write(writer):
        vectors, labels = blobs(writer.rng, 90, 3)
        dataset = Dataset.with_new_ids("abc", labels, Features([Column("x", "vector", vectors)], None), writer.rng)
        SlicingRecipe().write_challenge(writer, dataset, Options(), "", "")

    with pytest.raises(Refused, match="needs a class with 24 test rows"):
        written(write, tmp_path / "few")
