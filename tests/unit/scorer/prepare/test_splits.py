import json

import numpy as np
import pandas as pd
import pytest

import datajoust
from datajoust.core.errors import Refused
from datajoust.prepare.images import prepare_images
from datajoust.prepare.noise import Noise
from datajoust.prepare.table import prepare_table
from datajoust.scoring.track import Track
from tests.support.datasets import NAMES, QUICKLY, placed, rows_of, write_folders, write_table

SHOWN, HIDDEN = {"pool", "dev"}, {"public", "private"}


def fed(folder, part=lambda origin: origin.partition("/")[0]):
    found = {}
    for row in rows_of(folder / "sources.csv"):
        found.setdefault(part(row["file"].removeprefix("./")), set()).add(row["split"])
    return found


def prepared(tmp_path, layouts, **options):
    folders = [layout.format(name) for layout in layouts for name in (NAMES if "{}" in layout else [""])]
    return prepare_images(write_folders(tmp_path / "s", folders), tmp_path / "c", **QUICKLY | options)


@pytest.mark.parametrize(
    ("training", "held_out", "unlabelled"),
    [
        ("train/{}", "test/{}", []),
        ("trn/{}", "tst/{}", []),
        ("tr/{}", "te/{}", []),
        ("imagesTr/{}", "imagesTs/{}", []),
        ("{}/tr", "{}/va", []),
        ("train2017/{}", "val2017/{}", ["test2017"]),
        ("set/TrainingSet/{}", "set/TestSet/{}", []),
        ("seg_train/seg_train/{}", "seg_test/seg_test/{}", ["seg_pred/seg_pred"]),
        ("train/{}/images", "valid/{}/images", ["test/images"]),
        ("train/images/{}", "test/{}", []),
        ("Final_Training/Images/{}", "Final_Test/Images/{}", []),
        ("{}/train", "{}/test", []),
        ("train/{}", "dev/{}", ["test/test"]),
    ],
)
def test_folders_of_splits_are_no_classes_and_stay_apart(tmp_path, training, held_out, unlabelled):
    report = prepared(tmp_path, [training, held_out, *unlabelled])
    assert (report.classes, len(report.left_out)) == (NAMES, 8 * len(unlabelled))
    for origin, (split, label, _) in placed(tmp_path / "c").items():
        assert origin.startswith((training if split in SHOWN else held_out).format(label))


def test_validation_rows_make_dev_and_resplit_mixes_all(tmp_path):
    prepared(tmp_path, ["train/{}", "val/{}", "test/{}"])
    assert fed(tmp_path / "c") == {"train": {"pool"}, "val": {"dev"}, "test": HIDDEN}
    prepare_images(tmp_path / "s", tmp_path / "mixed", resplit=True, **QUICKLY)
    assert fed(tmp_path / "mixed")["test"] >= {"pool", "public"}


@pytest.mark.parametrize(
    ("layouts", "classes"),
    [
        (["train", "car", "bus"], ["bus", "car", "train"]),
        (["bullet_train", "test_tube", "{}"], [*NAMES, "bullet_train", "test_tube"]),
        (["fold1/{}", "fold2/{}"], NAMES),
        (["masks", "faces"], ["faces", "masks"]),
        (["tr", "te", "en", "de", "fr"], ["tr", "te", "en", "de", "fr"]),
    ],
)
def test_other_folders_divide_nothing(tmp_path, layouts, classes):
    report = prepared(tmp_path, layouts)
    assert (report.classes, report.notes) == (sorted(classes), [])


@pytest.mark.parametrize(
    ("layouts", "cause"),
    [
        (["train", "test"], "look like splits, with no folders of classes"),
        (["train2017", "val2017", "test2017"], "look like splits"),
        (["images/train", "images/val"], "look like splits"),
        (["train/images", "val/images"], "have no labels"),
        (["train/{}", "test/{}", "samples/{}"], "test, train may be no class"),
        (["images/{}", "segmentations/{}"], "images may be no class"),
        (["{}/images", "{}/masks"], "--names '{label}/images/\\*'"),
        (["{}", "test"], "test may be no class"),
        (["{}", "val2017"], "val2017 may be no class"),
        (["north/{}", "south/{}"], "either may be the labels"),
        (["train/{}", "test/unknown"], "training split has no row with the label unknown"),
        (["train/{}", "test/Ant", "test/bee"], '"Ant" and "ant"'),
    ],
)
def test_a_layout_that_leaves_doubt_is_refused_with_its_cause(tmp_path, layouts, cause):
    with pytest.raises(Refused, match=cause):
        prepared(tmp_path, layouts)
    assert not (tmp_path / "c").exists()


def test_annotations_label_a_split_without_class_folders(tmp_path):
    source = write_folders(tmp_path / "s", [*(f"train/{name}/images" for name in NAMES), "val/pics", "test/images"])
    labels = {path.name: NAMES[n % 3] for n, path in enumerate(source.glob("val/pics/*"))}
    lines = (f"{name}\t{label}\t0\t0\t7\t7" for name, label in labels.items())
    (source / "val/val_annotations.txt").write_text("\n".join(["# Exported: today", *lines]))
    prepare_images(source, tmp_path / "c", **QUICKLY)
    rows = placed(tmp_path / "c")
    assert {name.rpartition("/")[2]: label for name, (split, label, _) in rows.items() if split in HIDDEN} == labels


@pytest.mark.parametrize("way", ["column", "flag", "list", "bare names", "table of splits"])
def test_a_column_or_a_list_of_files_may_say_which_rows_are_held_out(tmp_path, way):
    source = write_folders(tmp_path / "s", [f"images/{name}" for name in NAMES])
    names = [path.relative_to(source).as_posix() for path in source.rglob("*.png")]
    held = {name for name in names if name.endswith(("0.png", "1.png"))}
    if way == "column":
        rows = [f"{name},{name.split('/')[1]},{'PublicTest' if name in held else 'Training'}" for name in names]
        (source / "metadata.csv").write_text("\n".join(["file_name,label,Usage", *rows]))
    elif way == "flag":
        rows = [f"{name},{name.split('/')[1]},{name in held}" for name in names]
        (source / "metadata.csv").write_text("\n".join(["path,label,is_valid", *rows]))
    elif way == "bare names":
        (source / "test.txt").write_text("".join(f"{name.rpartition('/')[2][:-4]} 1 2\n" for name in held))
    elif way == "table of splits":
        rows = [f"{name},{'te' if name in held else 'tr'}" for name in names]
        (source / "train_test_split.csv").write_text("\n".join(["file,part", *rows]))
    else:
        (source / "testing_list.txt").write_text("\n".join(name[7:-4] for name in held))
    prepare_images(source, tmp_path / "c", **QUICKLY)
    assert fed(tmp_path / "c", held.__contains__) == {True: HIDDEN, False: SHOWN}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"train_test_split.txt": b"1 0\n2 1\n"}, "splits of its own in train_test_split.txt"),
        ({"list_eval_partition.txt": b"0-0.png 0\n0-1.png 2\n"}, "column of splits holds 0, 2"),
        ({"train.json": b'{"ant": [1, 2]}', "test.json": b'{"ant": [3]}'}, "splits of its own in test.json"),
        ({"testing_list.txt": b""}, "name no file"),
        ({"test.txt": "0-0.png".encode("utf-16")}, "not UTF-8"),
    ],
)
def test_lists_of_splits_that_cannot_be_read_are_not_passed_over(tmp_path, files, cause):
    source = write_folders(tmp_path / "s", NAMES)
    for name, content in files.items():
        (source / name).write_bytes(content)
    with pytest.raises(Refused, match=cause):
        prepare_images(source, tmp_path / "c", **QUICKLY)
    assert prepare_images(source, tmp_path / "c", resplit=True, **QUICKLY).classes == NAMES


@pytest.mark.parametrize("has_test_labels", [True, False])
@pytest.mark.parametrize(
    ("folder", "listing", "heading", "part"),
    [
        ("{}_images", "{}.csv", "id_code", "stem"),
        ("{}", "{}_labels.csv", "image_name", "name"),
        ("{}", "{}/metadata.csv", "file_name", "name"),
    ],
)
def test_each_split_may_have_a_listing(tmp_path, folder, listing, heading, part, has_test_labels):
    source, labels = write_folders(tmp_path / "s", [folder.format("train"), folder.format("test")], 18), {}
    for split in ("train", "test"):
        paths = sorted(source.glob(f"{folder.format(split)}/*.png"))
        frame = pd.DataFrame({heading: [getattr(path, part) for path in paths], "label": NAMES * 6})
        if has_test_labels or split == "train":
            labels |= dict(zip((path.relative_to(source).as_posix() for path in paths), frame.label, strict=True))
        else:
            del frame["label"]
        frame.to_csv(source / listing.format(split), index=False)
    prepare_images(source, tmp_path / "c", **QUICKLY)
    assert {origin: label for origin, (_, label, _) in placed(tmp_path / "c").items()} == labels
    assert fed(tmp_path / "c")[folder.format("train")] == (SHOWN if has_test_labels else SHOWN | HIDDEN)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("heading", "training", "test"),
    [("is_train", 1, 0), ("isTest", False, True), ("is_valid", False, True), ("train", "T", "F"), ("set", "tr", "te")],
)
def test_a_flag_may_say_which_rows_are_held_out(tmp_path, suffix, heading, training, test):
    path = write_table(tmp_path / "t.csv", NAMES, 20, **{heading: [training] * 39 + [test] * 21})
    pd.read_csv(path).to_parquet(tmp_path / "t.parquet")
    prepare_table(path.with_suffix(f".{suffix}"), tmp_path / "c", assess=False)
    last = 39 + (suffix == "csv")
    assert fed(tmp_path / "c", lambda origin: int(origin.split()[-1]) > last) == {True: HIDDEN, False: SHOWN}


def test_a_flag_for_each_split_keeps_all_three_apart(tmp_path):
    flags = {"is_val": [0] * 36 + [1] * 12 + [0] * 12, "test_mask": [0] * 48 + [1] * 12}
    prepare_table(write_table(tmp_path / "t.csv", NAMES, 20, **flags), tmp_path / "c", assess=False)
    found = fed(tmp_path / "c", lambda origin: max(2, (int(origin.split()[-1]) - 2) // 12))
    assert found == {2: {"pool"}, 3: {"dev"}, 4: HIDDEN}


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("usage", ["training", "gaming"]),
        ("language", ["tr", "te", "en"]),
        ("is_valid", ["yes", "yes", "no"]),
        ("test", ["yes", "no"]),
    ],
)
def test_a_category_that_only_sounds_like_a_split_divides_nothing(tmp_path, heading, cells):
    path = write_table(tmp_path / "t.csv", NAMES, **{heading: cells * 18})
    assert f"Categories: {heading}" in prepare_table(path, tmp_path / "c", assess=False).notes


def test_no_table_of_labelled_rows_is_passed_over(tmp_path):
    data, test = (write_table(tmp_path / "s" / name, NAMES, seed=len(name)) for name in ("adult.csv", "test.csv"))
    with pytest.raises(Refused, match=r"adult\.csv beside test\.csv"):
        prepare_table(tmp_path / "s", tmp_path / "c")
    data.rename(data.with_name("train.csv"))
    test.write_text(test.read_text().partition("\n")[2])
    with pytest.raises(Refused, match=r"test\.csv, line 1: no line names"):
        prepare_table(tmp_path / "s", tmp_path / "c")


def test_a_test_image_that_is_also_a_training_image_is_left_out(tmp_path):
    source = write_folders(tmp_path / "s", [f"{split}/{name}" for split in ("train", "test") for name in NAMES])
    (source / "test/ant/again.png").write_bytes((source / "train/ant/0-0.png").read_bytes())
    report = prepare_images(source, tmp_path / "c", **QUICKLY)
    assert report.left_out == {"test/ant/again.png": "it is the same as a row of another split"}
    assert datajoust.check(tmp_path / "c") == []


@pytest.mark.parametrize("has_validation", [False, True])
@pytest.mark.parametrize("benchmark", ["selection", "creation", "debugging", "acquisition"])
def test_no_benchmark_shows_a_test_row_or_scores_on_a_training_row(tmp_path, benchmark, has_validation):
    sizes = {"train": 600, "test": 20} | ({"validation": 20} if has_validation else {})
    for seed, (split, each) in enumerate(sizes.items()):
        write_table(tmp_path / f"s/{split}.csv", NAMES, each, seed)
    (tmp_path / "s/sample_submission.csv").write_text("id,label\n1,ant\n")
    report = prepare_table(tmp_path / "s", tmp_path / "c", benchmark=benchmark, assess=False, seed=1)
    assert datajoust.check(tmp_path / "c") == []
    found, hidden = (
        fed(tmp_path / "c", lambda origin: origin.partition(".")[0]),
        HIDDEN | {"task-1/test", "task-2/test"},
    )
    assert len(found["test"]) == 2
    assert {split for split, places in found.items() if places & hidden} == {"test"}
    assert sum(report.sizes[place] for place in found["test"] & hidden) == 60
    assert benchmark != "creation" or report.sizes["pool"] == 75
    assert benchmark != "debugging" or report.sizes["task-1/validation"] == 90


def test_a_tables_split_column_is_no_feature_and_must_not_divide_a_group(tmp_path):
    columns = {"part": ["train"] * 60 + ["test"] * 30, "owner": [f"o{n % 7}" for n in range(90)]}
    table = write_table(tmp_path / "t.csv", NAMES, 30, **columns)
    report = prepare_table(table, tmp_path / "c", assess=False)
    assert "Not used (the split): part" in report.notes
    assert fed(tmp_path / "c", lambda origin: int(origin.split()[-1]) > 61) == {False: SHOWN, True: HIDDEN}
    with pytest.raises(Refused, match=r"divide 7 groups .* --resplit"):
        prepare_table(table, tmp_path / "d", group="owner")


@pytest.mark.parametrize(
    ("heading", "values"),
    [("split", ["learn", "test"]), ("partition", ["0", "1"]), ("phase", ["spare", "train", "test", "train"])],
)
def test_a_split_column_of_unknown_words_is_asked_about(tmp_path, heading, values):
    table = write_table(tmp_path / "t.csv", NAMES, **{heading: values * 18})
    with pytest.raises(Refused, match=f"column of splits holds {values[0]}"):
        prepare_table(table, tmp_path / "c")
    assert f"Not used (the split): {heading}" in prepare_table(table, tmp_path / "c", resplit=True, assess=False).notes


def test_a_list_of_other_files_with_the_same_names_divides_nothing(tmp_path):
    source = write_folders(tmp_path / "s", ["train"], 24)
    write_folders(source, ["test"], 12)
    (source / "train.csv").write_text("id,label\n" + "".join(f"0-{n}.png,{NAMES[n % 3]}\n" for n in range(24)))
    (source / "test.csv").write_text("id\n" + "".join(f"0-{n}.png\n" for n in range(12)))
    report = prepare_images(source / "train.csv", tmp_path / "c", **QUICKLY)
    assert (sum(report.sizes.values()), report.notes) == (24, [])


def test_files_of_one_table_are_matched_by_heading_and_one_may_lack_labels(tmp_path):
    write_table(tmp_path / "s/train.csv", NAMES)
    frame = pd.read_csv(write_table(tmp_path / "s/dev.csv", NAMES, seed=1))
    frame[["label", "y", "x"]].rename(columns=str.upper).to_csv(tmp_path / "s/dev.csv", index=False)
    frame[["x", "y"]].to_csv(tmp_path / "s/test.csv", index=False)
    report = prepare_table(tmp_path / "s", tmp_path / "c", seed=1)
    assert report.left_out == {"test.csv": "it has no column of labels"}
    assert report.assessment.ceiling == 1
    frame.assign(z=1).to_csv(tmp_path / "s/dev.csv", index=False)
    with pytest.raises(Refused, match="differ in the columns z"):
        prepare_table(tmp_path / "s", tmp_path / "d")


@pytest.mark.parametrize("kind", ["uniform", "class-dependent"])
@pytest.mark.parametrize("benchmark", ["selection", "creation", "acquisition"])
def test_noise_is_planted_in_the_pool_alone(tmp_path, benchmark, kind):
    table, folder = write_table(tmp_path / "t.csv", NAMES, 300), tmp_path / "c"
    prepare_table(table, folder, benchmark=benchmark, noise=Noise(kind=kind, rate=0.4), assess=False, seed=1)
    truth, wrong = {f"t.csv, line {n}": row["label"] for n, row in enumerate(rows_of(table), 2)}, {}
    for origin, (split, label, _) in placed(folder).items():
        wrong.setdefault(split, []).append(label != truth[origin])
    assert all(split == "pool" or "seller" in split for split, flags in wrong.items() if any(flags))
    assert max(map(np.mean, wrong.values())) == pytest.approx(0.4, abs=0.04)
    assert len(rows_of(folder / "true-labels.csv")) == sum(map(sum, wrong.values()))
    assert "true-labels.csv" not in datajoust.load(folder).track().files.names


def test_check_repeats_the_headroom_and_finds_it_anew_once_the_track_has_changed(cli, tmp_path):
    table, folder = write_table(tmp_path / "t.csv", NAMES, 60), tmp_path / "c"
    made = json.loads(cli("prepare", "table", table, folder, "--noise", 0.6, "--seed", 1, "--json").out)["assessment"]
    assert (made["ceiling"], made["ceiling_title"]) == (1, "The whole pool, with true labels")
    assert (folder / "report.txt").read_text().partition("\n\n")[2] in cli("check", folder).out
    (folder / "headroom.json").rename(folder / "kept.json")
    assert json.loads(cli("check", folder, "--json").out)["headroom"] == {"main": made}
    (folder / "kept.json").rename(folder / "headroom.json")
    (folder / "challenge.yaml").write_text((folder / "challenge.yaml").read_text().replace("cap: 18", "cap: 3"))
    assert json.loads(cli("check", folder, "--json").out)["headroom"]["main"]["baselines"] != made["baselines"]
    assert cli("check", folder, "--no-assess").out == f"No mistakes in {folder}.\n"
    (folder / "challenge.yaml").write_text(
        (folder / "challenge.yaml").read_text().replace("macro_f1", "average_precision")
    )
    assert "Baselines were not tried" in cli("check", folder).out


def test_the_report_resolves_what_the_leaderboards_intervals_do(tmp_path):
    rng = np.random.default_rng(0)
    rows = [f"{rng.normal(n % 2):.4f},{rng.normal():.4f},p{n // 40},{'ab'[n % 2]}" for n in range(1600)]
    (tmp_path / "t.csv").write_text("\n".join(["x,y,person,label", *rows]))
    found = prepare_table(tmp_path / "t.csv", tmp_path / "c", group="person", cap=4, seed=1).assessment
    track = datajoust.load(tmp_path / "c").track()
    uncapped = Track(track.spec.model_copy(update={"cap": 1600}), track.files.source)
    pool = track.rows(track.spec.tasks[0].pool).table["id"].to_pylist()
    gaps = [uncapped.compare(track.baseline(name), pool).score for name in (found.best_baseline, "random")]
    assert gaps[0].second == pytest.approx(found.ceiling)
    assert found.resolution == pytest.approx(np.mean([np.ptp(gap.interval) / 2 for gap in gaps]), rel=0.1)
