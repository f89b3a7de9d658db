import csv
import io
import itertools
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

import datajoust
from datajoust.benchmarks.creation.spec import MAX_EXTENT
from datajoust.data.archives import pack
from datajoust.data.submission import Submission
from datajoust.prepare.recipe import example_of
from datajoust.prepare.table import prepare_table
from tests.support import editing, written


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    return written(example_of("creation"), tmp_path_factory.mktemp("creation") / "digits")


@pytest.fixture
def track(digits):
    return datajoust.load(digits).track()


def png(vector, size=8):
    image = Image.fromarray((vector.reshape(8, 8) * 255).round().clip(0, 255).astype(np.uint8))
    image.resize((size, size), Image.Resampling.NEAREST).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def in_folders(rows, prefix=""):
    return {
        f"{prefix}{label}/{n}.png": png(one)
        for n, (one, label) in enumerate(zip(rows.vectors, rows.labels, strict=True))
    }


def zipped(files):
    return Submission("entry.zip", pack(files))


def test_the_score_is_that_of_the_fixed_model_on_the_uploaded_pixels(track):
    dev, public = track.task().dev, track.task().public
    predicted = LogisticRegression().fit(dev.vectors.astype(float), dev.labels).predict(public.vectors)
    result = track.evaluate(zipped(in_folders(dev, "My set/train/") | {"My set/README.md": b"Hello"}))
    assert result.score == pytest.approx(f1_score(public.labels, predicted, average="macro"))
    assert result.notes == ["Not read, because not a known kind of image: My set/README.md."]
    arrays = (dev.vectors * 255).round().astype(np.uint8).reshape(-1, 8, 8)
    assert track.evaluate(list(zip(arrays, dev.labels, strict=True))[::-1]).tasks == result.tasks


def test_copies_of_hidden_rows_are_told_to_organizers_alone(track):
    task = track.task()
    honest = in_folders(task.dev)
    noise = np.random.default_rng(0).normal(scale=0.02, size=64)
    stolen = {
        "1/same.png": png(task.public.vectors[5]),
        "1/alike.png": png(task.public.vectors[9] + noise),
        "2/other.png": png(task.private.vectors[3]),
    }
    clean, flagged = (track.evaluate_splits(zipped(files), track.splits) for files in (honest, honest | stolen))
    assert all(result == result.without_confidential() for result in (*clean.values(), flagged["dev"]))
    found = {
        split: [
            (row["uploaded"], row["test_row"], row["likeness"])
            for row in flagged[split].tasks["digits"].details["copies"].rows
        ]
        for split in ("public", "private")
    }
    assert found == {
        "public": [("1/same.png", task.public.ids[5], "copy"), ("1/alike.png", task.public.ids[9], "near-copy")],
        "private": [("2/other.png", task.private.ids[3], "copy")],
    }
    shown = flagged["public"].without_confidential()
    assert shown.tasks["digits"].details.keys() == clean["public"].tasks["digits"].details.keys()
    assert not any(word in shown.model_dump_json() for word in ("same.png", "alike.png", "cop", task.public.ids[5]))


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ({"ten/a.png": png(np.ones(64))}, 'ten/a.png: label "ten" is not a class'),
        ({"a.png": png(np.ones(64))}, "a.png: this has no label; put each file in a folder"),
        ({"1/a.jpg": b"<html>"}, "1/a.jpg: this file is not a PNG"),
        ({f"1/a{n}.png": b"" for n in range(997)}, "more rows than the cap of 996"),
        ({"metadata.csv": b"file_name,label\n1/x.png,1\n../y.png,2\n"}, r'line 3: there is no file "\.\./y\.png"'),
        ({"metadata.csv": b"file_name,label\n1/x.png,1\n1/X.png,2\n"}, "line 3: .* is also on line 2"),
        ({"metadata.csv": b"file_name,label\n1/x.png,1\n2/y.png,1.0\n"}, "single-class"),
        ({"metadata.csv": b"file_name,digit\n1/x.png,1\n"}, 'line 1: there is no column "label"'),
    ],
)
def test_broken_rules_are_found_without_decoding(track, extra, expected, monkeypatch):
    Image.init()  # A plug-in that is imported later would keep the broken method.
    monkeypatch.setattr(Image.Image, "load", None)
    with pytest.raises(datajoust.Rejected, match=expected):
        track.validate(Submission("entry.zip", pack(PAIR | extra), track.description.limits))


PAIR = {"1/x.png": png(np.ones(64)), "2/y.png": png(np.zeros(64))}


def test_decoding_is_bounded(track, monkeypatch):
    Image.new("1", (7000, 7000)).save(large := io.BytesIO(), "PNG")
    many = {f"1/{n}.png": large.getvalue() for n in range(MAX_EXTENT["images"] // 7000**2 + 1)}
    with pytest.raises(datajoust.Rejected, match="more than 2,000 megapixels in all"):
        track.validate(zipped(PAIR | many))
    cut = zipped(PAIR | {"1/cut.png": png(np.linspace(0, 1, 64), 64)[:70]})
    track.validate(cut)
    with pytest.raises(datajoust.Rejected, match=r"1/cut\.png: this file is a damaged image"):
        track.evaluate(cut)
    monkeypatch.setattr("datajoust.benchmarks.creation.scoring.monotonic", itertools.count(step=500).__next__)
    with pytest.raises(datajoust.Rejected, match="only 1 of 2 rows were embedded in 900 seconds"):
        track.evaluate(zipped(PAIR))


def test_the_site_validates_without_heavy_libraries(digits, tmp_path):
    (tmp_path / "entry.zip").write_bytes(pack(PAIR))
    script = (
        "import sys, datajoust; loaded = lambda: sorted({'PIL', 'sklearn', 'torch', 'scipy'} & set(sys.modules));"
        "track = datajoust.load(sys.argv[1]).track(); print(loaded()); track.validate(sys.argv[2]); print(loaded())"
    )
    output = subprocess.check_output([sys.executable, "-c", script, digits, tmp_path / "entry.zip"], text=True)
    assert output.split() == ["[]", "['PIL']"]


def test_a_baseline_written_by_the_command_is_scored(cli, digits, track, tmp_path):
    assert cli("baseline", digits, "relabelled", "--output", tmp_path / "entry").code == 0
    assert track.evaluate(tmp_path / "entry").score == track.evaluate(track.baseline("relabelled")).score
    assert set(track.description.requirements) == {"pillow"}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda track: track.pop("embedder"), "embedder: this is required"),
        (lambda track: track.update(embedder="tfidf"), "is for text, not images"),
        (lambda track: track.update(embedder="pixels"), "not for the 3,072 dimensions"),
        (lambda track: track.update(embedder="image-model"), "embedder.parameters.model: this is required"),
        (lambda track: track["tasks"][0]["pool"].pop("media"), "pool.media: this is required"),
        (lambda track: track["tasks"][0].update(dev=track["tasks"][0]["private"]), "shared-rows"),
        (lambda track: track["tasks"].append(track["tasks"][0] | {"name": "more"}), "at most 1 item"),
    ],
)
def test_check_finds_settings_that_do_not_fit_the_data(digits, tmp_path, change, expected):
    with editing(copy := shutil.copytree(digits, tmp_path / "copy")) as document:
        change(document["tracks"][0])
    assert expected in "\n".join(map(str, datajoust.check(copy)))


@pytest.fixture(scope="module")
def wines(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wines")
    load_wine(as_frame=True).frame.to_csv(folder / "wines.csv", index=False)
    prepare_table(folder / "wines.csv", folder / "c", benchmark="creation", seed=1, assess=False)
    return folder / "c"


def test_a_table_scores_alike_however_it_is_saved(wines):
    track, frame = datajoust.load(wines).track(), pd.read_csv(wines / "data/pool-table.csv")
    expected = track.evaluate(wines / "data/pool-table.csv")
    assert expected == expected.without_confidential()
    turned = frame.iloc[::-1, ::-1].rename(columns=str.upper).assign(source="me")
    text = "My wines\n\n" + turned.to_csv(sep=";", decimal=",", quoting=csv.QUOTE_ALL)
    result = track.evaluate(Submission("mine.csv", text.encode("utf-8-sig")))
    assert result.tasks == track.evaluate(frame).tasks == expected.tasks
    assert result.notes == ["Columns that the model does not use: source."]
    assert "copies" in track.evaluate(pd.read_csv(wines.with_name("wines.csv"))[40:140]).tasks["rows"].details


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda frame: frame.drop(columns="hue"), '^there is no column "hue"'),
        (lambda frame: frame.assign(ash="grey"), '^position 0: column "ash" holds numbers, and "grey" is none'),
        (lambda frame: frame.assign(label=7), '^position 0: label "7" is not a class'),
        (lambda frame: pd.concat([frame] * 5), "over-cap"),
        (lambda frame: frame[:0], "no-rows"),
    ],
)
def test_a_table_that_breaks_a_rule_is_rejected(wines, change, expected):
    with pytest.raises(datajoust.Rejected, match=expected):
        datajoust.load(wines).track().validate(change(pd.read_csv(wines / "data/pool-table.csv")))
