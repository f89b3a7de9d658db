"""A model that learns from more of a row than its vector."""

import numpy as np
import pytest

import datajoust
from datajoust.models import MODELS, FixedModel, Prediction, Rows
from tests.support import selection_folder


class ByColumn(FixedModel):
    """Answers the label that it saw with the row's `hint`."""

    title = "By column"

    def train(self, rows, labels, seeds, context=None):
        seen = dict(zip(rows.columns()["hint"], labels, strict=True))

        def predict(test, with_scores):
            assert (set(test.columns()), test.media()) == ({"id", "hint"}, [None] * len(test.vectors))
            return Prediction(np.array([[seen[hint] for hint in test.columns()["hint"]]]))

        return predict


def test_a_model_gets_the_columns_of_the_chosen_rows_and_of_each_block_of_test_rows(tmp_path, monkeypatch):
    folder = selection_folder(tmp_path / "c")
    for path in folder.rglob("*.csv"):
        header, *lines = path.read_text().splitlines()
        at = header.split(",").index("label")
        path.write_text("\n".join([f"{header},hint", *(f"{line},a {line.split(',')[at]}" for line in lines)]))
    monkeypatch.setattr(MODELS, "get", lambda name: ByColumn)
    monkeypatch.setattr("datajoust.scoring.training.PREDICTION_BLOCK", 7)
    assert datajoust.load(folder).track().evaluate([f"p{row}" for row in (10, 5, 3, 8, 1, 12)]).score == 1


def test_a_model_is_told_where_there_are_only_vectors():
    with pytest.raises(datajoust.InvalidChallenge, match="needs more than vectors"):
        ByColumn().train(Rows(np.eye(2)), np.arange(2), [0])
