"""Language: rows are documents without labels, and the model says how many bits it needs for each."""

from collections.abc import Sequence
from math import inf

import numpy as np

from datajoust.arrays import Floats, Labels
from datajoust.core.registry import Registry
from datajoust.data.rows import RowSet
from datajoust.metrics import Answers, Metric, ratio, summed
from datajoust.models import Prediction
from datajoust.objectives import Objective
from datajoust.results.details import Detail


def _bits_and_bytes(answers: Answers) -> Floats:
    return np.column_stack([answers.predicted, answers.truth])


bits_per_byte = summed(
    _bits_and_bytes, ratio, name="bits_per_byte", title="Bits per byte", higher_is_better=False, bounds=(0, inf)
)


class Language(Objective):
    name = "language"
    metrics = Registry[Metric]("metric", "datajoust.language_metrics", {"bits_per_byte": f"{__name__}:bits_per_byte"})
    always_reported = (bits_per_byte,)
    default_metric = "bits_per_byte"
    default_model = "gpt"
    has_labels = False

    def answers(self, test: RowSet, prediction: Prediction, trained_on: Labels, metric: Metric) -> list[Answers]:
        """A document's `truth` is its length in UTF-8, so that the score does not depend on the tokenizer."""
        return [Answers(test.documents.sizes, bits) for bits in prediction.labels]

    def details(self, runs: Sequence[Answers], sent: Labels, sent_title: str) -> dict[str, Detail]:
        return {}
