import json
import re
import shlex
import unicodedata

import numpy as np
import pandas as pd
import pytest

import datajoust
from datajoust.core.errors import Refused
from datajoust.data.labels import ClassNumbers
from datajoust.prepare.images import prepare_images
from datajoust.prepare.table import prepare_table
from tests.support.datasets import QUICKLY, placed, rows_of, write_folders, write_table

AWKWARD = ["A", "a", "NA", "nan", "None", "038.9", "38.9", "-1", "1", "True", "<=50K", "<=50K.", "=x", "'=x"]


def classes_of(tmp_path, labels, **options):
    return prepare_table(write_table(tmp_path / "t.csv", labels), tmp_path / "c", assess=False, **options).classes


@pytest.mark.parametrize(
    "labels",
    [
        ["-1", "1"],
        ["-2", "-1", "0", "1", "2"],
        ["none", "mild", "-"],
        ["A+", "A", "A-"],
        ["C", "C++", "C#"],
        ["<=50K", ">50K"],
        ["very bad", "bad", "good", "very good"],
        ["tench, Tinca tinca", "goldfish, Carassius auratus"],
        ["Sci/Tech", "World"],
        ["under $500", "$500 to $1,000", "over $1,000"],
        [f"{crop} {state}" for crop in ("tomato", "potato", "apple") for state in ("leaf", "early blight", "blight")],
        ["Married", "Married, spouse absent"],
        ["(0, 10]", "(10, 20]"],
        ["0,5", "1,5", "2,5"],
        ["1", "1.5", "5"],
        ["97", "98", "99"],
        ["animal::cat", "animal::dog", "plant::oak"],
        ["Iris-setosa", "Iris-virginica", "non_iris"],
        ["x" * 160 + "a", "x" * 160 + "b"],
        ["\u0645\u06cc\u200c\u0631\u0648\u0645", "x"],
    ],
)
def test_labels_that_leave_no_doubt_are_the_classes(tmp_path, labels):
    assert classes_of(tmp_path, labels) == sorted(labels)


@pytest.mark.parametrize(
    ("labels", "answered"),
    [
        *((["EU", word, "AS"], ["AS", "EU"]) for word in ["NA", "null", "nan", "None", "N/A", "?", "unlabeled"]),
        (["0", "1", "2", "-1"], ["0", "1", "2"]),
        *((["0", "1", word], ["0", "1"]) for word in ["-1", "255", "-", "none", "Missing", "n.a.", "#VALUE!"]),
        (["0.0", "1.0", "-100.0"], ["0.0", "1.0"]),
        (["cat", "dog", "-1"], ["cat", "dog"]),
        (["A", "a", "B", "b"], ["A", "B"]),
        (["038.9", "38.9", "250"], ["250", "38.9"]),
        (["1", "1.0", "0"], ["0", "1"]),
        (["<=50K", ">50K", "<=50K.", ">50K."], ["<=50K", ">50K"]),
        (["it's", "it's!", "not spam", "not_spam"], ["it's", "not spam"]),
    ],
)
def test_a_doubtful_label_is_asked_about_and_either_answer_works(cli, tmp_path, labels, answered):
    table = write_table(tmp_path / "t.csv", labels)
    asked = cli("prepare", "table", table, tmp_path / "c")
    assert (asked.code, (tmp_path / "c").exists()) == (1, False)
    flags = shlex.split(re.search(r"Give (--relabel .*?) to (leave|merge)", asked.err)[1])
    for name, answer, classes in [("a", flags, answered), ("b", ["--keep-labels"], sorted(labels))]:
        report = json.loads(cli("prepare", "table", table, tmp_path / name, "--no-assess", "--json", *answer).out)
        assert report["classes"] == classes
        assert sum(report["sizes"].values()) + len(report["left_out"]) == 12 * len(labels)


@pytest.mark.parametrize(
    "cells",
    [
        ["['joy']", "['joy', 'fear']", "['fear']"],
        ['["joy", "fear"]', '["anger", "fear"]'],
        ["[0 1]", "[2]"],
        ["{joy,fear}", "{joy}"],
        ["('joy', 'fear')", "('joy',)"],
        ["joy|fear", "joy", "anger"],
        ["joy; fear", "fear; anger", "anger; joy"],
        ["joy, fear", "joy", "fear"],
        ["0,5", "0", "5"],
        ["16 0", "16", "0"],
        ["a x", "b x", "a y", "b y", "a b", "x y", "a x y", "b x y", "a b x"],
        ["joy|fear", "awe|rage", "calm"],
        ["joy,fear", "joy", "anger"],
        *([f"joy{mark}fear", "joy", "fear"] for mark in [":", "_", " - ", " and ", "\\"]),
        *([f"joy{mark}fear", f"awe{mark}rage", "calm"] for mark in ["::", "||", " ;; ", "\u3001"]),
        ["joy::fear", "fear::anger", "anger::joy"],
        ["joy;fear;", "joy;", "calm;"],
        ["<joy><fear>", "<joy>"],
        ["|joy|fear|", "|joy|"],
    ],
)
def test_several_labels_in_a_cell_are_named_as_such(tmp_path, cells):
    with pytest.raises(Refused, match="multi-label"):
        classes_of(tmp_path, cells)


def test_lists_in_parquet_and_json_are_multi_label_unless_each_has_one_item(tmp_path):
    frame = pd.read_csv(write_table(tmp_path / "t.csv", ["joy", "fear"]))
    frame.assign(label=[[label] for label in frame.label]).to_parquet(tmp_path / "one.parquet")
    frame.assign(label=[[label, "awe"] for label in frame.label]).to_parquet(tmp_path / "two.parquet")
    assert prepare_table(tmp_path / "one.parquet", tmp_path / "a", assess=False).classes == ["fear", "joy"]
    with pytest.raises(Refused, match="multi-label"):
        prepare_table(tmp_path / "two.parquet", tmp_path / "b")
    lines = [{"file_name": path.name, "label": [1, 2]} for path in write_folders(tmp_path, ["s"]).glob("s/*")]
    (tmp_path / "s/metadata.jsonl").write_text("\n".join(map(json.dumps, lines)))
    with pytest.raises(Refused, match="multi-label"):
        prepare_images(tmp_path / "s", tmp_path / "b", **QUICKLY)


def test_folders_are_classes_whatever_their_word_and_however_their_accents_are_stored(tmp_path):
    names = ["NA", "None", "null", "\u00e9p\u00e9e"]
    folders = [*(f"train/{one}" for one in names), *(f"test/{unicodedata.normalize('NFD', one)}" for one in names)]
    report = prepare_images(write_folders(tmp_path / "s", folders), tmp_path / "c", **QUICKLY)
    assert (report.classes, report.left_out) == (names, {})


def test_a_relabelling_that_fits_no_label_is_refused(tmp_path):
    with pytest.raises(Refused, match='did you mean "cat"'):
        classes_of(tmp_path, ["cat", "dog"], relabel=["cats=dog"])
    with pytest.raises(Refused, match="two new names"):
        classes_of(tmp_path, ["cat", "dog"], relabel=["cat=a", "cat=b"])
    assert classes_of(tmp_path, ["cat", "dog"], relabel={"cat": "dog", "dog": "owl"}) == ["dog", "owl"]


def test_groups_and_categories_lose_no_row_to_their_spelling(tmp_path):
    columns = {"site": ["NA", "EU", "AS", "AF", "none"] * 24, "code": ["A", "a", "038.9", "38.9", "NA", ""] * 20}
    table = write_table(tmp_path / "t.csv", ["p", "q", "r", "s"], 30, **columns)
    report = prepare_table(table, tmp_path / "c", group="site", assess=False, categories=["code"], seed=1)
    assert report.left_out == {}
    assert 'Warning: column "code" has "A" and "a" as different categories.' in report.notes
    assert len({tuple(vector[2:]) for _, _, vector in placed(tmp_path / "c").values()}) == 6


def test_another_spelling_finds_a_class_only_where_one_has_it():
    classes = ClassNumbers(["Ab", "aB", "cat", "038.9", "38.9"])
    labels = ["Ab", "aB", "ab", "CAT", "038.9", "38.9", "38.90"]
    assert list(map(classes.find, labels)) == [0, 1, None, 2, 3, 4, None]


@pytest.mark.parametrize("benchmark", ["selection", "creation", "debugging", "acquisition"])
def test_classes_that_are_kept_apart_stay_so_through_baselines_and_scores(tmp_path, benchmark):
    table = write_table(tmp_path / "t.csv", AWKWARD, 60)
    prepare_table(table, folder := tmp_path / "c", benchmark=benchmark, keep_labels=True, assess=False, seed=1)
    assert datajoust.check(folder) == []
    track = datajoust.load(folder).track()
    assert track.tasks[0].classes == sorted(AWKWARD)
    written = {f"./t.csv, line {n}": row["label"] for n, row in enumerate(rows_of(table), 2)}
    truth = {row["id"]: written[row["file"]] for row in rows_of(folder / "sources.csv")}
    task = track.spec.tasks_of("public")[0]
    test = track.rows(getattr(task, "public", None) or task.test)
    assert [task.classes[n] for n in test.labels(task.classes)] == [truth[one] for one in test.table["id"].to_pylist()]
    if benchmark in ("selection", "creation"):
        (answer,) = track.benchmark.read(track, track.baseline("random"), ["public"]).answers.values()
        assert len(np.unique(answer.labels)) == len(AWKWARD)
        assert track.evaluate(track.baseline("random")).score > 0.2


@pytest.mark.parametrize(
    ("at", "line", "cause"),
    [
        (25, "Total,12.5,12,", "line 26: this line looks like a summary"),
        (25, "3.5,12.5,1,Grand total:", "line 26: this line looks like a summary"),
        (25, "3.5,12.5,MEAN,", "line 26: this line looks like a summary"),
        (1, "[cm],kg,-,", "line 2: this line looks like units"),
        (25, "Total,12.5,,", None),
        (1, "cm,kg,,", None),
    ],
)
def test_totals_and_units_are_never_rows(tmp_path, at, line, cause):
    lines = (path := write_table(tmp_path / "t.csv", ["0", "1"], site=["p", "q"] * 12)).read_text().splitlines()
    path.write_text("\n".join([*lines[:at], line, *lines[at:]]))
    if cause:
        with pytest.raises(Refused, match=cause):
            prepare_table(path, tmp_path / "c", keywords=["1"])
    else:
        assert list(prepare_table(path, tmp_path / "c", assess=False).left_out) == [f"t.csv, line {at + 1}"]


def test_a_class_or_category_may_be_named_average(tmp_path):
    assert classes_of(tmp_path, ["Poor", "Average", "Total"]) == ["Average", "Poor", "Total"]
