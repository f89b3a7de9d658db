import hashlib
import io
from datetime import date

import numpy as np
import pyarrow.parquet as pq
import pytest
from sklearn.neighbors import KNeighborsClassifier

import datajoust
from datajoust.benchmarks.selection.recipe import FOR_DOCUMENTS
from datajoust.harvest.croissant import About
from datajoust.harvest.dataset import write_dataset
from datajoust.harvest.maps import SIDE, map_of
from datajoust.harvest.merging import merge, why_unfit
from datajoust.prepare.recipe import example_of
from tests.support import blobs, editing, selection_folder, write_acquisition, write_debugging, written
from tests.support.croissant import read_back
from tests.support.media import add_media, picture
from tests.support.objectives import prepared
from tests.support.texts import write_texts

ABOUT = About(
    name="pets-consensus",
    origin="From two teams.",
    url="https://joust.example/challenges/pets/",
    published=date(2030, 1, 2),
    licence="CC-BY-4.0",
    credit="The pet owners",
    teams=["<b>ada</b>", "[bo](x)"],
)


def merged(folder, answers):
    track = datajoust.load(folder).track()
    return track, merge(track, map(track.submission, answers))


def ids(*rows):
    return [f"p{row}" for row in rows]


def test_a_selection_keeps_the_rows_with_most_votes_and_then_the_best_teams(folder):
    _, consensus = merged(folder, [ids(9, 1, 2, 30), ids(1, 2, 3, 4, 5, 6), ids(2, 3, 7)])
    votes = {one["id"]: (one["label"], one["votes"]) for one in consensus.records.to_pylist()}
    assert votes == {"p2": ("owl", 3), "p1": ("dog", 2), "p3": ("cat", 2), "p9": ("cat", 1)}
    assert consensus.submission.content.decode().split()[1:] == [f"{one},{label}" for one, (label, _) in votes.items()]


def test_a_cut_through_equal_votes_keeps_every_class(folder):
    best = ids(0, 3, 6, 9, 40, 80)  # four cats come first in the pool
    _, consensus = merged(folder, [best, ids(10, 11, 12), ids(20, 21, 22)])
    assert consensus.records["id"].to_pylist() == ids(0, 40, 80)


def test_teams_that_agree_on_one_class_alone_still_give_a_valid_selection(folder):
    _, consensus = merged(folder, [ids(0, 1), ids(0, 3, 4), ids(3, 5)])
    assert consensus.records["id"].to_pylist() == ids(0, 1)


def test_supplied_labels_go_by_majority_and_then_by_the_better_team(tmp_path):
    answers = [{"p0": "cat", "p1": "owl"}, {"p0": "dog", "p1": "cat"}, {"p0": "dog", "p2": "cat"}]
    _, consensus = merged(selection_folder(tmp_path / "c", labels="supplied"), answers)
    found = consensus.records.select(["id", "label", "votes", "label_votes"]).to_pylist()
    assert [tuple(one.values()) for one in found] == [("p0", "dog", 3, 2), ("p1", "owl", 2, 1)]


def test_an_order_follows_the_median_place_and_tells_nothing_of_the_truth(tmp_path):
    folder = written(write_debugging, tmp_path / "c")
    rest = list(range(3, 30))
    orders = [[0, 2, 1, *rest], [2, 1, 0, *rest], [1, 2, *rest, 0]]
    answers = [{"open": order, "final": order[::-1]} for order in orders]
    track, consensus = merged(folder, answers)
    first = consensus.records.slice(0, 3).to_pydict()
    assert (first["row"], first["median_place"], first["votes"]) == ([2, 1, 0], [2, 2, 3], [3, 3, 2])
    assert consensus.records["label"].to_pylist()[3:30] == list(track.task("open").train.labels[3:])
    exported = export(track, consensus)
    for name in track.files.hidden:
        (folder / name).unlink()
    assert export(*merged(folder, answers)) == exported


def test_a_purchase_is_the_mean_one_within_the_budget(tmp_path):
    folder = written(write_acquisition, tmp_path / "c", sizes=(40, 50, 40))
    _, consensus = merged(folder, [[3, 0, 10], [0, 0, 21]])
    found = consensus.records.select(["seller", "rows", "votes"]).to_pylist()
    assert [tuple(one.values()) for one in found] == [("c", 15, 2), ("a", 1, 1), ("b", 0, 0)]
    # Each spends all 40. Their mean, 20 and 25 rows, loses part of a bulk price and would cost 47.5.
    _, consensus = merged(folder, [[40, 0, 0], [0, 50, 0]])
    assert consensus.submission.content == b"15,19,0\n"


def test_a_consensus_fits_another_version_only_where_it_means_the_same(tmp_path, folder):
    track, consensus = merged(folder, [ids(*range(12))])
    for cap, expected in {20: "", 10: "the cap is 10"}.items():
        reason = why_unfit(
            consensus.submission, track, datajoust.load(selection_folder(tmp_path / f"{cap}", cap=cap)).track()
        )
        assert expected in reason if expected else not reason
    order = list(range(30))
    track, consensus = merged(written(write_debugging, tmp_path / "d"), [{"open": order, "final": order}])
    stricter = datajoust.load(written(write_debugging, tmp_path / "e", target=0.99)).track()
    noisier = datajoust.load(written(write_debugging, tmp_path / "f", noise={"rate": 0.5})).track()
    assert why_unfit(consensus.submission, track, stricter) == ""
    assert why_unfit(consensus.submission, track, noisier) == "the data that it refers to has changed"


def test_a_closed_track_has_no_consensus(folder):
    with editing(folder) as document:
        document["tracks"][0]["division"] = "closed"
    with pytest.raises(datajoust.Refused, match="keeps containers and not their answers"):
        merged(folder, [ids(0, 1)])


def export(track, consensus):
    write_dataset(file := io.BytesIO(), track, consensus, ABOUT)
    return file.getvalue()


def test_mlcroissant_validates_the_export_and_reads_its_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("datajoust.harvest.dataset.rows_per_block", lambda _: 2)
    folder = add_media(selection_folder(tmp_path / "c", tasks=["first", "two words"], pool_ids=["p0", "../up"]))
    answer = {"first": ["p0", "../up", "p5"], "two words": ids(7, 8)}
    track, consensus = merged(folder, [answer, answer])
    dataset, records = read_back(export(track, consensus), out := tmp_path / "out")
    assert [(one["task"], one["id"], one["votes"]) for one in records] == [
        (task, one, 2) for task, chosen in answer.items() for one in chosen
    ]
    for one in records:
        assert np.array_equal(one["vector"], track.task(one["task"]).pool.vectors[one["row"]])
        assert (out / one["media"]).read_bytes() == picture(one["row"])
    metadata = dataset.metadata
    assert (metadata.license, [team.name for team in metadata.creators]) == (["CC-BY-4.0"], ABOUT.teams)
    assert "The pet owners" in metadata.cite_as
    assert metadata.file_objects[0].sha256 == hashlib.sha256((out / "consensus.parquet").read_bytes()).hexdigest()
    assert "- &lt;b&gt;ada&lt;/b&gt;\n- \\[bo\\](x)" in (out / "README.md").read_text()
    assert track.evaluate(out / "submission.zip").score == track.evaluate(answer).score


def test_the_export_of_a_purchase_names_sellers_and_holds_none_of_their_rows(tmp_path):
    content = export(*merged(written(write_acquisition, tmp_path / "c"), [[3, 0, 10]]))
    _, records = read_back(content, tmp_path / "out")
    assert records[0] == {"task": "north", "seller": "c", "rows": 10, "cost": 1, "mean_rows": 10, "votes": 1}


KINDS = {
    "debugging": lambda folder: datajoust.load(written(write_debugging, folder)).track(),
    "mixing": lambda folder: datajoust.load(written(example_of("mixing"), folder)).track(),
    "regression": lambda folder: prepared(folder, "regression"),
    "multilabel": lambda folder: prepared(folder, "multilabel"),
    "language": lambda folder: datajoust.load(written(write_texts, folder, recipe=FOR_DOCUMENTS)).track(),
}


@pytest.mark.parametrize("kind", KINDS)
def test_mlcroissant_reads_every_kind_of_harvest_as_it_is_stored(tmp_path, kind):
    track = KINDS[kind](tmp_path / "c")
    _, records = read_back(export(track, merge(track, [track.baseline("random")] * 2)), tmp_path / "out")
    assert records
    assert records == pq.read_table(tmp_path / "out/consensus.parquet").to_pylist()
    if kind == "language":
        texts = list(track.task().pool.raw.texts())
        assert [one["text"] for one in records] == [texts[one["row"]] for one in records]


def test_rows_beyond_the_sample_land_among_their_like(monkeypatch):
    monkeypatch.setattr("datajoust.harvest.maps.MAX_ANCHORS", 80)
    vectors, labels = blobs(np.random.default_rng(0), 3000, 4, width=20, spread=0.5)
    places = map_of(vectors * 1e6 + 1e7)
    assert places.max() <= SIDE
    assert KNeighborsClassifier().fit(places[:1000], labels[:1000]).score(places[1000:], labels[1000:]) > 0.98


@pytest.mark.parametrize("shape", [(1, 5), (2, 1), (3, 50), (40, 1), (40, 2)])
def test_a_map_can_be_made_of_very_little(shape):
    assert len(np.unique(map_of(np.random.default_rng(0).normal(size=shape)), axis=0)) == shape[0]
    assert (map_of(np.ones(shape, dtype=np.uint8)) == SIDE // 2).all()
