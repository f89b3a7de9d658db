import shutil

import numpy as np
import pytest

import datajoust
from datajoust.data.rows import write_rows
from datajoust.data.submission import Submission
from datajoust.prepare.table import prepare_table
from tests.support import editing, written
from tests.support.datasets import write_table
from tests.support.failures import CLASSES, another, pool_facts, table, write_test_creation
from tests.support.objectives import prepared


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return written(write_test_creation, tmp_path_factory.mktemp("c"))


@pytest.fixture
def copy(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


@pytest.fixture(scope="module")
def track(original):
    return datajoust.load(original).track()


@pytest.fixture(scope="module")
def facts(original):
    return pool_facts(original, "open")


def scored(track, content):
    return track.evaluate(Submission("open.csv", content))


def test_a_right_label_earns_the_share_of_the_models_that_miss_the_row(track, facts):
    truth, missed = facts
    both, one, neither = (np.flatnonzero(missed == share) for share in (1, 0.5, 0))
    rows = [*both[:3], one[0], neither[0]]
    result = scored(track, table(rows, [another(truth[both[0]]), *truth[rows[1:]]]))
    assert (result.score, result.metrics["labels_right"]) == (2.5, 0.8)
    assert result.found == {f"open/pool-{both[1]}": 1, f"open/pool-{both[2]}": 1, f"open/pool-{one[0]}": 0.5}
    assert "pool-" not in result.model_dump_json()


def test_an_answer_in_memory_may_have_any_usual_form(track, facts):
    pandas = pytest.importorskip("pandas")
    labels = {f"pool-{row}": facts[0][row] for row in range(8)}
    frame = pandas.DataFrame({"id": list(labels), "label": list(labels.values())})
    for answer in (labels, pandas.Series(labels), frame, frame.set_index("id")):
        assert track.evaluate({"open": answer}).score == facts[1][:8].sum()
    with pytest.raises(datajoust.Refused, match="must give a label for each"):
        track.evaluate({"open": list(labels)})


@pytest.mark.parametrize(
    ("content", "rule"),
    [
        pytest.param(table([4] * 3, CLASSES), "repeated-id", id="one row under every label"),
        pytest.param(table([4] * 2, ["cat"] * 2), "repeated-id", id="one find twice"),
        pytest.param(table(range(80), ["cat"] * 80), "over-cap", id="the whole pool"),
        pytest.param(b"id,label\nvalidation-1,cat\n", "unknown-id", id="a row whose label is given"),
        pytest.param(table([4], ["fox"]), "unknown-label", id="a label that no model can answer"),
        pytest.param(table([4], [""]), "unknown-label", id="no label"),
    ],
)
def test_a_cheat_is_rejected(track, content, rule):
    with pytest.raises(datajoust.Rejected) as caught:
        scored(track, content)
    assert {problem.rule for problem in caught.value.problems} == {rule}


def test_contradicting_the_models_earns_nothing_where_they_are_right(track, facts):
    truth, missed = facts
    rows = np.flatnonzero(missed == 0)[:8]
    result = scored(track, table(rows, map(another, truth[rows])))
    assert (result.score, result.metrics["failures_claimed"]) == (0, 8)


def test_beyond_its_score_a_team_sees_nothing_of_which_labels_were_right(facts, copy):
    truth, missed = facts
    right, wrong = np.flatnonzero(missed == 1)[:2]
    free = np.flatnonzero(missed == 0)[0]  # It could earn nothing, so to try its label would cost no score.
    other_truth = truth.copy()
    other_truth[[right, free]] = [another(truth[right]), another(truth[free])]
    own_truth = truth.copy()
    own_truth[wrong] = another(truth[wrong])
    entry, results = table([right, wrong, free], truth[[right, wrong, free]]), []
    for labels in (own_truth, other_truth):
        write_rows(copy / "data/open/truth.csv", [f"pool-{n}" for n in range(80)], labels)
        results.append(scored(datajoust.load(copy).track().resampling(), entry))
    whole, shown = (
        [one.model_dump(exclude={"track_version"}) for one in seen]
        for seen in (results, [result.without_sealed() for result in results])
    )
    assert whole[0] != whole[1]
    assert shown[0] == shown[1]
    assert results[0].resamples == []


def test_a_pool_that_public_scores_can_probe_cannot_also_be_the_private_one(copy):
    with editing(copy) as document:
        _, public, private = document["tracks"][0]["tasks"]
        private |= {"pool": public["pool"], "truth": public["truth"]}
    assert {problem.rule for problem in datajoust.check(copy)} == {"shared-rows"}


def test_check_finds_what_gives_the_labels_away(copy, facts):
    ids = [f"pool-{n}" for n in range(80)]
    write_rows(copy / "data/open/pool.csv", ids, facts[0][::-1])
    write_rows(copy / "data/final/truth.csv", ids, sorted(facts[0]))
    write_rows(copy / "data/practice/truth.csv", ids[1:], facts[0][1:])
    assert {problem.rule for problem in datajoust.check(copy)} == {"pool-labels", "sorted-by-truth", "missing-truth"}


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"objective": "regression"}, "does not work with regression; it takes classification"),
        ({"other_models": ["ridge"]}, "ridge is not a model for classification"),
        ({"other_models": ["convnet"]}, "can only be the track's `model`"),
        ({"ladder": True}, "which test-creation does not measure"),
    ],
)
def test_check_refuses_what_makes_no_sense(copy, settings, reason):
    with editing(copy) as document:
        document["tracks"][0] |= settings
    assert reason in "\n".join(map(str, datajoust.check(copy)))


def test_prepare_splits_a_table_and_refuses_one_of_numbers(tmp_path):
    source = write_table(tmp_path / "pets.csv", CLASSES, each=40)
    prepare_table(source, tmp_path / "pets", benchmark="test-creation", seed=0, assess=False)
    assert datajoust.check(tmp_path / "pets") == []
    assert (tmp_path / "pets/data/task-1/pool.csv").read_text().startswith("id\n")
    with pytest.raises(datajoust.Refused, match="regression"):
        prepared(tmp_path / "numbers", "regression", benchmark="test-creation")
