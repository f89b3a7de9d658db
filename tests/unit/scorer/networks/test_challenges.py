"""From files to a network's score, in each benchmark."""

import io
import json
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

import datajoust
from datajoust.data.raw import Documents, as_raw, open_array, write_documents
from datajoust.kit.writer import write_kit
from datajoust.models.context import Context
from datajoust.prepare.audio import prepare_audio
from datajoust.prepare.images import prepare_images
from datajoust.prepare.noise import Noise
from tests.support import editing, require_module
from tests.support.datasets import NAMES, encoded, pictures, rows_of
from tests.support.networks import SMALLEST, Stopped, Store, stopping_at

CONVNET = {"model": "convnet", "parameters": SMALLEST | {"steps": 30}, "seed": 1}


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    require_module("torch")
    folder = tmp_path_factory.mktemp("photos")
    for number, (pixels, label) in enumerate(zip(*pictures(300), strict=True)):
        (folder / NAMES[label]).mkdir(exist_ok=True)
        (folder / NAMES[label] / f"{number}.png").write_bytes(encoded(pixels))
    (folder / "ant/broken.png").write_bytes(encoded(pixels)[:60])
    return folder


@pytest.fixture(scope="module")
def prepared(photos, tmp_path_factory):
    prepare_images(photos, folder := tmp_path_factory.mktemp("c"), cap=30, noise=Noise(rate=0.3), **CONVNET)
    return folder


@pytest.fixture
def folder(prepared, tmp_path):
    return shutil.copytree(prepared, tmp_path / "c")


def test_prepare_stores_each_rows_own_pixels_and_trains_nothing_unasked(cli, photos, tmp_path):
    made = cli("prepare", "images", photos, tmp_path / "c", "--model", "convnet", "--preset", "small")
    assert (made.code, "Left out ant/broken.png" in made.err) == (0, True)
    assert "Baselines were not tried, since that takes at least 18 fits" in made.out
    assert "not tried" in cli("check", tmp_path / "c").err
    files = {row["id"]: row["file"] for row in rows_of(tmp_path / "c/sources.csv")}
    task = (track := datajoust.load(tmp_path / "c").track()).task()
    assert (track.model.width, track.model.side, track.spec.seeds) == (64, 8, [0, 1, 2])
    for rows in (task.pool, task.private):
        assert np.array_equal(rows.raw[..., 0], [Image.open(photos / files[one]) for one in rows.ids])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "keyword_net"], "does not learn from images. These do: convnet, finetune"),
        (["--model", "convnet", "--preset", "huge"], 'there is no preset "huge"; choose from tiny, small, medium'),
        (["--model", "convnet", "--pretrained", "a/b"], "takes no --pretrained"),
        (["--preset", "tiny"], "are for a network"),
        (["--model", "convnet", "--benchmark", "debugging"], "needs a model that learns from vectors"),
    ],
)
def test_prepare_refuses_a_model_that_does_not_fit(cli, photos, tmp_path, options, message):
    refused = cli("prepare", "images", photos, tmp_path / "c", *options)
    assert (refused.code, message in refused.err, (tmp_path / "c").exists()) == (1, True, False)


def test_the_report_is_made_when_it_is_asked_for(cli, prepared):
    found = json.loads(cli("check", prepared, "--assess", "--json").out)["headroom"]["main"]
    assert found["ceiling"] > 0.9 > found["constant"]
    assert found["baselines"]["early-loss"] > 0.9


def test_early_loss_avoids_wrong_labels(prepared):
    wrong, track = {row["id"] for row in rows_of(prepared / "true-labels.csv")}, datajoust.load(prepared).track()
    picks = {name: next(iter(track.baseline(name).files.values())).decode() for name in ("random", "early-loss")}
    counts = {name: sum(one in text for one in wrong) for name, text in picks.items()}
    assert counts["early-loss"] < counts["random"] / 2


def test_a_kit_gives_the_same_dev_score_and_holds_no_hidden_pixels(prepared, tmp_path):
    track, fits = datajoust.load(prepared).track(), set()
    write_kit(file := io.BytesIO(), "bugs", [track])
    zipfile.ZipFile(file).extractall(tmp_path)
    assert sorted(path.name for path in tmp_path.glob("data/*-raw.npy")) == ["dev-raw.npy", "pool-raw.npy"]
    assert "torch==" in (tmp_path / "requirements.txt").read_text()
    picks = list(track.task().pool.ids[:20])
    on_site = track.resampling().with_context(Context(report=lambda step: fits.add(step.fit)))
    result = on_site.evaluate_splits(picks, ["dev", "public", "private"])["dev"]
    offline = datajoust.load(tmp_path).track().evaluate(picks[::-1])
    assert (offline.tasks["images"].details, offline.score) == (result.tasks["images"].details, result.score)
    assert (len(fits), offline.notes, result.device.endswith(", 1 thread")) == (3, [], True)
    assert "torch" in result.versions


def test_a_single_seed_gets_two_spare_ones(folder):
    with editing(folder) as document:
        document["tracks"][0]["seeds"] = [7]
    assert len(datajoust.load(folder).track().resampling().spare_seeds) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda raw: raw[1:], "59 raw rows for the 60 rows"),
        (lambda raw: raw / 255, "but this is float64"),
        (lambda raw: raw[:, :4], "grey images of 8 by 4 pixels, but data/pool-raw.npy holds grey images of 8 by 8"),
    ],
)
def test_check_finds_raw_rows_that_do_not_fit(folder, change, message):
    np.save(path := folder / "data/public-raw.npy", change(np.load(path)))
    (problem,) = datajoust.check(folder)
    assert message in problem.message


def test_check_finds_a_model_without_its_kind_of_rows(folder):
    with editing(folder) as document:
        document["tracks"][0]["model"] = "keyword_net"
        del document["tracks"][0]["tasks"][0]["dev"]["raw"]
    assert sorted(problem.rule for problem in datajoust.check(folder)) == ["missing-key", "model", "model", "model"]


def test_documents_are_stored_end_to_end(tmp_path):
    texts = ["één", "", "two"]
    write_documents(*(paths := [tmp_path / "raw.npy", tmp_path / "offsets.npy"]), map(str.encode, texts))
    documents = as_raw(*map(open_array, paths))
    assert isinstance(documents, Documents)
    assert (documents.sizes.tolist(), list(documents[np.array([2, 0, 2])].texts())) == (
        [5, 0, 3],
        ["two", "één", "two"],
    )


def test_a_network_is_the_trainer_of_a_data_only_track(folder):
    with editing(folder) as document:
        goal = {"metric": "accuracy", "target": 0.9, "batch": 15, "max_examples": 601, "check_every": 5, "cap": 150}
        document["tracks"][0] |= {"benchmark": "time-to-accuracy", "mode": "data-only"} | goal
    assert datajoust.check(folder) == []
    track, wrong = datajoust.load(folder).track(), {row["id"] for row in rows_of(folder / "true-labels.csv")}
    right = [one for one in track.task().pool.ids if one not in wrong]
    assert track.evaluate(right).score < 601 < track.evaluate(sorted(wrong)).score
    assert track.spec.fit_needs == track.model.model_copy(update={"steps": 41, "batch": 15}).needs != track.model.needs

    def figures(context):
        result = track.resampling().with_context(context).evaluate(right).tasks["images"]
        return result.score, result.metrics["quality"], result.details, list(result.resamples)

    steps, resumed, store = [], [], Store()
    unbroken = figures(Context(report=steps.append))
    with pytest.raises(Stopped):
        figures(stopping_at(3 * 7 + 2, store))  # between two tests, and between two seeds
    assert figures(Context(report=resumed.append, checkpoints=store)) == unbroken
    assert resumed == steps[3 * 7 :] != []
    assert figures(stopping_at(1, store)) == unbroken  # A finished task takes no further step.
    store.saved = {name: content[:-30] for name, content in store.saved.items()}
    assert figures(Context(checkpoints=store)) == unbroken


def test_creation_needs_no_embedder_and_still_leaves_out_copies(photos, tmp_path):
    prepare_images(photos, tmp_path / "c", benchmark="creation", **CONVNET)
    track = datajoust.load(tmp_path / "c").track()
    assert (track.spec.embedder, datajoust.check(tmp_path / "c")) == (None, [])
    pool, hidden = (
        list(zip(rows.raw[..., 0], rows.labels, strict=True)) for rows in (track.task().pool, track.task().public)
    )
    honest, copying = (track.evaluate(pairs).tasks["images"] for pairs in (pool, pool + hidden[:10]))
    assert (honest.score > 0.9, len(copying.details["copies"].rows)) == (True, 10)
    assert copying.details["confusion_matrix"] == honest.details["confusion_matrix"]
    assert track.evaluate([(pixels[:, ::-1], label) for pixels, label in pool]).score < 0.8


def test_a_network_learns_from_bought_rows(photos, tmp_path):
    prepare_images(photos, tmp_path / "c", benchmark="acquisition", **CONVNET)
    with editing(tmp_path / "c") as document:
        document["tracks"][0] |= {"trials": 1, "seeds": [0]}
    track = datajoust.load(tmp_path / "c").track()
    assert track.evaluate(track.baseline("even-spend")).metrics["accuracy"] > 0.4


@pytest.mark.parametrize("benchmark", ["selection", "creation"])
def test_keyword_net_tells_a_rising_tone_from_a_falling_one(tmp_path, benchmark):
    require_module("torchaudio")
    import soundfile

    rng = np.random.default_rng(0)
    for number in range(60):
        time = np.arange(rng.integers(3000, 7000)) / 16_000
        sweep = np.sin(2 * np.pi * time * (rng.uniform(300, 600) + 3000 * time))
        (word := tmp_path / "clips" / ("up", "down")[number % 2]).mkdir(parents=True, exist_ok=True)
        soundfile.write(word / f"{number}.wav", sweep[:: -1 if number % 2 else 1] / 2, 16_000)
    options = {"model": "keyword_net", "parameters": SMALLEST | {"steps": 40}, "benchmark": benchmark, "seed": 1}
    prepare_audio(tmp_path / "clips", tmp_path / "c", **options)
    track = datajoust.load(tmp_path / "c").track()
    assert (track.model.seconds, track.task().pool.raw.shape[1], datajoust.check(tmp_path / "c")) == (0.5, 8000, [])
    assert track.evaluate(track.baseline("random")).score > 0.9


def test_a_long_recording_is_cut_to_its_loudest_part_and_a_short_one_is_centred():
    from datajoust.data.media.clips import in_window

    assert in_window(np.array([1, 0, 1, -300, 200, 1], np.int16), 2).tolist() == [-300, 200]
    assert in_window(np.array([5, 6]), 5).tolist() == [0, 5, 6, 0, 0]
