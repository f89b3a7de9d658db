"""What a notebook uses."""

import subprocess
import sys
import threading
from functools import lru_cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import datajoust
from datajoust.data.submission import Submission
from datajoust.scoring import batches
from tests.support import PATIENCE, id_list, selection_folder, write_acquisition, write_debugging, written


def test_rows_as_arrays_and_as_a_frame(folder):
    task = datajoust.load(folder).track().task()
    assert (task.pool.ids[:2].tolist(), task.pool.labels[:2].tolist()) == (["p0", "p1"], ["cat", "dog"])
    frame = task.dev.to_frame(vectors=True)
    assert list(frame.columns[:3]) == ["id", "label", "x0"]
    assert np.array_equal(frame.iloc[:, 2:], np.load(folder / "data/first/dev.npy"))
    with pytest.raises(AttributeError, match="it has pool, dev, public, private"):
        task.poool  # noqa: B018


@pytest.mark.parametrize("conventions", [{}, {"conventions": "dataperf-2023"}])
@pytest.mark.parametrize(
    "form",
    [list, np.array, pd.Series, lambda ids: {"first": ids}, lambda ids: pd.DataFrame({"id": ids}).set_index("id"), set],
)
def test_ids_in_memory_score_as_their_file(tmp_path, form, conventions):
    track = datajoust.load(selection_folder(tmp_path / "c", classes=["nontarget", "a", "b"], **conventions)).track()
    assert (
        track.evaluate(form([f"p{n}" for n in range(9)])).tasks
        == track.evaluate(Submission("a.csv", id_list(range(9)))).tasks
    )


@pytest.mark.parametrize("path", ["mine.zip", "mine"])
def test_a_written_submission_is_valid_and_scores_alike(tmp_path, path):
    track = datajoust.load(selection_folder(tmp_path / "c", tasks="ab", classes=["0", "1"], labels="supplied")).track()
    labels = {f"p{n}": n % 2 for n in range(9)}
    answers = {"a": labels, "b": pd.Series(labels).astype(bool)}
    assert track.evaluate(track.write_submission(answers, tmp_path / path)).tasks == track.evaluate(answers).tasks
    with pytest.raises(datajoust.Refused, match="as a zip, or as a folder"):
        track.write_submission(answers, tmp_path / "mine.csv")
    with pytest.raises(datajoust.Rejected, match=r"^task b: there is no answer"):
        track.write_submission({"a": labels}, tmp_path / "bad.zip")
    assert not (tmp_path / "bad.zip").exists()


def test_a_purchase_by_seller_name(tmp_path):
    track = datajoust.load(written(write_acquisition, tmp_path / "c")).track()
    for answer in ({"b": 7, "a": 3}, pd.Series({"b": 7, "a": 3}), pd.Series([3, 7, 0]).sort_values()):
        assert track.evaluate(answer).tasks == track.evaluate([3, 7, 0]).tasks
    with pytest.raises(datajoust.Refused, match="no seller d"):
        track.evaluate({"d": 1})


def test_a_result_draws_itself_and_class_names_stay_text(tmp_path):
    track = datajoust.load(selection_folder(tmp_path / "c", classes=["<b>", "dog"])).track()
    result = track.evaluate(["p0", "p1"])
    assert f"{result.score:.4f}" in repr(result)
    assert "&lt;b&gt;" in result._repr_html_()
    assert "<b>" not in result._repr_html_()


@pytest.mark.parametrize("answer", [dict.fromkeys(range(30), 0.5), set(range(30)), pd.DataFrame([range(30)]), None])
def test_what_has_no_order_is_not_taken_as_one(tmp_path, answer):
    track = datajoust.load(written(write_debugging, tmp_path / "c")).track()
    with pytest.raises(datajoust.Refused, match="must be a list of row numbers, in order"):
        track.evaluate({"open": answer})


@pytest.fixture
def track(folder):
    return datajoust.load(folder).track()


def test_ids_positions_and_masks_pick_alike(track):
    pool, wanted = track.task().pool, np.arange(90) < 9
    frame = pool.to_frame().assign(keep=wanted).sample(frac=1, random_state=0)
    forms = [range(9), np.arange(9), np.where(wanted), slice(9), wanted, list(wanted), pool[:9], pool.ids[:9]]
    forms += [frame["keep"], frame.set_index("id")["keep"], frame[frame["keep"]].index]
    expected = track.evaluate(Submission("a.csv", id_list(range(9)))).tasks
    assert [sorted(pool[form]) for form in forms] == [[f"p{n}" for n in range(9)]] * len(forms)
    assert all(track.evaluate(form).tasks == expected for form in forms)
    part = pool[10:][["p12", "p10"]]
    assert (part.positions.tolist(), part.labels.tolist(), list(pool[-1])) == ([12, 10], ["cat", "dog"], ["p89"])
    assert np.array_equal(part.vectors, pool.vectors[[12, 10]])


def test_numbers_are_never_taken_for_ids_when_they_could_be_positions(tmp_path):
    track = datajoust.load(selection_folder(tmp_path / "c", pool_ids=[str(n + 50) for n in range(90)])).track()
    pool = track.task().pool
    for unclear in ([50, 51, 52], [0, 1, 2], [50, 51, 999], {50: "cat", 51: "dog"}, pd.Series([50, 51])):
        with pytest.raises(datajoust.Refused, match=r"ids or positions. Say which, with `pool.with_ids"):
            track.evaluate(unclear)
    assert (list(pool.at([50, 51])), list(pool.with_ids([50, 51]))) == (["100", "101"], ["50", "51"])
    assert list(pool[pd.Series([50, 51], name="id")]) == list(pool[["50", "51"]]) == ["50", "51"]
    assert list(pool[[50, 139]]) == ["50", "139"]  # The last is no position.
    same = datajoust.load(selection_folder(tmp_path / "d", pool_ids=list(map(str, range(90))))).track().task().pool
    assert list(same[[4, 2]]) == ["4", "2"]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (["p0", "p1", "p0"], 'id "p0" is given more than once [repeated-id]'),
        ([0, 1, 1], "position 1 is given more than once [repeated-id]"),
        (["p0", "p1", "12"], 'id "12" is not in the pool of task first [unknown-id]'),
        (range(31), "31 rows are listed, and the cap is 30 [over-cap]"),
        ([], "the answer has no rows [no-rows]"),
        ([0, 90], "There is no position 90: those of the 90 pool rows run from 0 to 89."),
        ([True] * 3, "A mask needs a True or False for each of the 90 pool rows, and this one has 3."),
        (pd.Series([True] * 3), "A mask needs a True or False for each of the 90 pool rows, and this one has 3."),
        (np.arange(90) % 2, "These are all 0 or 1. A mask holds True and False: write `values == 1`."),
        ([0.5, 1], "Positions are integers, and these are not: 0.5, 1.0. To take the best, use `np.argsort`."),
        (["p0", 1], "Rows are picked by a flat list of ids, or one of positions, and this holds 'p0', 1."),
        ([[1, [2]]], "Rows are picked by a flat list of ids, or one of positions, and this holds [1, [2]]."),
        (([1, [2]],), "Rows are picked by a flat list of ids, or one of positions, and this holds 1, [2]."),
        (np.eye(2), "Rows are picked by ids, positions or a mask, and this is a ndarray of shape (2, 2)."),
    ],
)
def test_an_error_speaks_of_the_values_given(track, answer, message):
    with pytest.raises(datajoust.Refused) as caught:
        track.evaluate(answer)
    assert str(caught.value) == message


def test_a_result_is_no_answer(track):
    result = track.evaluate(range(9))
    for call in (track.evaluate, track.submission, lambda one: track.evaluate({"first": one})):
        with pytest.raises(datajoust.Refused, match=r"^A Result is not an answer"):
            call(result)
    with pytest.raises(datajoust.Refused, match="list of submissions, and not a Result"):
        track.evaluate_many(result)


def test_one_answer_is_not_taken_for_many(track, tmp_path):
    for answer, first in [(list(track.task().pool.ids[:9]), "p0"), (np.arange(9), "0"), ([True, False], "True")]:
        with pytest.raises(datajoust.Refused, match=rf'^submissions\[0\]: "{first}" is neither .* `\[answer\]`'):
            track.evaluate_many(answer, processes=1)
    path = track.write_submission(range(9), tmp_path / "mine.csv")
    assert track.evaluate_many([str(path)], processes=1) == [track.evaluate(path)]


def test_rows_of_another_set_are_no_answer(track):
    with pytest.raises(datajoust.Refused, match="These dev rows are not among the 90 pool rows"):
        track.evaluate(track.task().dev[:9])


def test_an_order_by_ids_or_rows_and_its_errors(tmp_path):
    track = datajoust.load(written(write_debugging, tmp_path / "c")).track()
    train, order = track.task("open").train, np.arange(30)[::-1]
    assert len({track.submission({"open": form}).sha256 for form in (order, train.ids[order], train[order])}) == 1
    with pytest.raises(datajoust.Rejected, match=r"^task open: row 0 is given more than once \[repeated-row\]$"):
        track.evaluate({"open": [0, *range(30)]})


def test_a_printed_result_is_a_few_lines(tmp_path):
    track = datajoust.load(selection_folder(tmp_path / "c", tasks="abcdefgh", metric="log_loss")).track()
    result = track.evaluate(dict.fromkeys("abcdefgh", range(9)))
    first, _, by_task = str(result).splitlines()
    assert first == f"log_loss {result.score:.4f} (lower is better) on the public split of track main"
    assert by_task.endswith("and 2 more")
    assert len(f"{result} {result.tasks['a']}") < 500


def test_the_fitted_model_is_the_one_that_is_scored(track):
    task, picks = track.task(), [7, 3, 0, 1, 9, 4]  # no owl
    model, reference = task.fit(picks), LogisticRegression().fit(task.pool[picks].vectors, task.pool[picks].labels)
    assert np.mean(model.predict(task.dev) == task.dev.labels) == track.evaluate(picks, "dev").metrics["accuracy"]
    found = model.predict_proba(task.pool)
    assert (model.classes, found[:, 2].any()) == (["cat", "dog", "owl"], False)
    assert found[:, :2] == pytest.approx(reference.predict_proba(task.pool.vectors), abs=1e-3)
    assert np.array_equal(model.predict_proba(task.pool.vectors), found)
    assert repr(task.fit()) == "<Logistic regression, fitted to 90 rows>"
    for call, message in [(lambda: task.fit([0, 3]), "every row is of class"), (lambda: model.predict([1]), "shape")]:
        with pytest.raises(datajoust.Refused, match=message):
            call()


def test_a_fit_to_supplied_labels_and_a_model_without_probabilities(tmp_path):
    task = datajoust.load(selection_folder(tmp_path / "c", labels="supplied", model="svc")).track().task()
    with pytest.raises(datajoust.Refused, match="pool rows have no labels"):
        task.fit()
    with pytest.raises(datajoust.Refused, match="this answer has none"):
        task.track.evaluate(range(9))
    model = task.fit([5, 1], labels=["owl", "cat"])
    assert model.predict(task.pool[[1, 5]]).tolist() == ["cat", "owl"]
    assert model.decision_function(task.pool[[1, 5]]).argmax(axis=1).tolist() == [0, 2]
    with pytest.raises(datajoust.Refused, match="no probabilities"):
        model.predict_proba(task.dev)


def test_many_are_checked_before_any_is_scored_and_progress_is_shown(track, capsys, monkeypatch):
    subsets = [range(n) for n in (3, 9, 6)]
    assert track.evaluate_many(iter(subsets), processes=1, progress=True) == list(map(track.evaluate, subsets))
    assert "Scored 3 of 3" in capsys.readouterr().err
    assert track.evaluate_many([], processes=1) == []
    monkeypatch.setattr(track, "score_prepared", None)
    with pytest.raises(datajoust.Rejected, match=r'^submissions\[3\]: id "x" is not in the pool'):
        track.evaluate_many([*subsets, ["p0", "p1", "x"]], processes=1)


_UNGUARDED = """
import sys, time
import datajoust

print("started")
track = datajoust.load(sys.argv[1]).track()
subsets, here, score = [range(n % 20, n % 20 + 3 + n % 7) for n in range(100)], [], track.score_prepared

def slowly(prepared):  # until the helper has taken the rest
    here.append(time.sleep(0.5))
    return score(prepared)

track.score_prepared = slowly
results = track.evaluate_many(subsets, processes=2)
del track.score_prepared
assert len(here) < len(subsets)
assert results == [track.evaluate(one) for one in subsets]
"""


def test_a_script_without_a_guard_is_helped_by_another_process(folder, tmp_path):
    (script := tmp_path / "search.py").write_text(_UNGUARDED)
    done = subprocess.run([sys.executable, script, folder], capture_output=True, text=True, timeout=PATIENCE)
    assert (done.returncode, done.stdout, done.stderr) == (0, "started\n", "")


def test_what_a_helper_fails_at_is_scored_here(track, monkeypatch):
    def submit(work, track, chunk):
        if chunk:
            failed.set()
            raise OSError("killed")
        return SimpleNamespace(result=list)

    failed, score, subsets = threading.Event(), track.score_prepared, [range(n) for n in (3, 9, 6)]
    monkeypatch.setattr(batches, "_helpers", lru_cache(lambda count: SimpleNamespace(submit=submit)))
    monkeypatch.setattr(track, "score_prepared", lambda one: failed.wait(PATIENCE) and score(one))
    with pytest.warns(UserWarning, match="so this one did: OSError: killed"):
        results = track.evaluate_many(subsets, processes=2)
    assert results == list(map(track.evaluate, subsets))
