"""How `prepare` chooses the objective, and reads its labels."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import datajoust
from datajoust.prepare.noise import Noise
from datajoust.prepare.table import prepare_table
from tests.support.objectives import TAGS, table_rows, write_table

VECTORS, NUMBERS = table_rows("regression")
_, LISTS = table_rows("multilabel")
FLAGS = [[int(tag in tags) for tag in TAGS] for tags in LISTS]


@pytest.fixture
def prepare(tmp_path):
    def run(labels, headings=("label",), separator=",", vectors=VECTORS, **options):
        source = options.pop("source", None) or write_table(tmp_path / "t.csv", vectors, labels, headings, separator)
        report = prepare_table(source, tmp_path / "c", **{"seed": 0, "assess": False} | options)
        task = datajoust.load(tmp_path / "c").track().task()
        found = np.concatenate([rows.labels for rows in (task.pool, task.dev, task.public, task.private)])
        return str(report), task, sorted(found.tolist())

    return run


@pytest.mark.parametrize("labels", [NUMBERS, [round(3 * number) for number in NUMBERS]])
def test_a_column_of_measurements_becomes_regression_and_the_report_says_so(prepare, labels):
    report, task, found = prepare(labels)
    assert (task.objective.name, found) == ("regression", sorted(labels))
    assert "so the objective is regression" in report
    assert "Warning" not in report


def test_measurements_with_decimal_commas_and_gaps_are_read(prepare):
    cells = ["NA", "", *(str(number).replace(".", ",") for number in NUMBERS[2:])]
    report, _, found = prepare(cells, separator=";", vectors=[[str(n) for n in row] for row in VECTORS])
    assert found == sorted(NUMBERS[2:])
    assert "Left out: 2" in report


@pytest.mark.parametrize("count", [5, 30])
def test_ratings_and_balanced_numbered_classes_stay_classes(prepare, count):
    assert len(prepare([row % count for row in range(300)])[1].classes) == count


def test_few_different_numbers_are_regression_when_that_is_asked_for(prepare):
    assert prepare([row % 5 for row in range(300)], objective="Regression")[1].track.spec.metric == "rmse"


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([18 + row % 40 for row in range(300)], {}, "Give --objective regression or --objective classification"),
        ([-999.0, -999.0, *NUMBERS[2:]], {}, "may mean that there is no label. Give --relabel -999.0= "),
        ([*NUMBERS[:-1], ">200"], {}, 'line 301: label ">200" is not a number'),
        (NUMBERS, {"model": "svc"}, "svc is a model for classification"),
        (NUMBERS, {"benchmark": "test-creation"}, "(?s)objective is regression.*does not work with regression"),
        (NUMBERS, {"noise": Noise(kind="class-dependent", rate=0.2)}, "noise is for classification"),
        (["|".join(tags) for tags in LISTS], {}, "Give --objective multilabel"),
        ([TAGS[row % 3] for row in range(300)], {"objective": "multilabel"}, "No row has several labels"),
    ],
)
def test_prepare_asks_or_refuses_where_it_would_have_to_guess(prepare, labels, options, message):
    with pytest.raises(datajoust.Refused, match=message):
        prepare(labels, **options)


def test_a_column_that_restates_the_measurement_is_named(prepare):
    vectors = [[*row[:3], 2 * number] for row, number in zip(VECTORS, NUMBERS, strict=True)]
    assert 'column "d" says the same as the label' in prepare(NUMBERS, vectors=vectors)[0]


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (LISTS, {}),
        (list(map(json.dumps, LISTS)), {}),
        *(([mark.join(tags) for tags in LISTS], {"relabel": ["=[]"]}) for mark in ("|", ", ", " ")),
        (FLAGS, {"headings": TAGS, "label": "corn,money-fx,oil", "objective": None}),
        (FLAGS, {"headings": TAGS, "label": "corn:oil", "objective": None}),
        (FLAGS, {"relabel": [f"{number}={tag}" for number, tag in enumerate(TAGS)]}),
    ],
)
def test_every_form_of_multi_label_data_gives_the_same_labels(prepare, labels, options):
    _, task, found = prepare(labels, **{"objective": "multilabel"} | options)
    assert (task.objective.classes, found, task.pool.vectors.shape[1]) == (TAGS, sorted(FLAGS), 4)


def test_lists_in_parquet_are_read_and_keywords_choose_among_their_classes(prepare, tmp_path):
    pq.write_table(pa.table({"x": [row[0] for row in VECTORS], "tags": LISTS}), source := tmp_path / "t.parquet")
    _, task, found = prepare(None, source=source, label="tags", objective="multilabel", keywords=["corn", "OIL"])
    assert (task.objective.classes, found) == (["corn", "oil"], sorted([row[0], row[2]] for row in FLAGS))


def test_an_empty_cell_is_asked_about_and_can_leave_its_row_out(prepare):
    cells = ["|".join(tags) for tags in LISTS]
    with pytest.raises(datajoust.Refused, match=r"--relabel '=\[\]' to keep those rows .* or --relabel = to leave"):
        prepare(cells, objective="multilabel")
    assert prepare(cells, objective="multilabel", relabel=["="])[2] == sorted(filter(any, FLAGS))


@pytest.mark.parametrize("benchmark", ["selection", "acquisition"])
def test_the_report_sets_the_baselines_between_the_mean_and_the_clean_rows(tmp_path, benchmark):
    source = write_table(tmp_path / "t.csv", *table_rows("regression", 600))
    found = prepare_table(source, tmp_path / "c", benchmark=benchmark, noise=Noise(rate=0.3), seed=0).assessment
    scores = [found.constant, found.baselines["random"], found.ceiling]
    assert scores == sorted(scores, reverse=not found.higher_is_better)
    assert found.constant_title.startswith("Always the mean")
