"""Regression: each row has one number. Its metrics agree with scikit-learn's and SciPy's."""

from collections.abc import Sequence
from contextlib import suppress
from math import inf

import numpy as np
from numpy.typing import NDArray

from datajoust.arrays import Floats, Ints, Labels
from datajoust.core.errors import quoted
from datajoust.core.registry import Registry
from datajoust.data.labels import BadLabels
from datajoust.data.tables.columns import is_number, read_numbers
from datajoust.data.text import Malformed
from datajoust.metrics import Answers, Metric, beside_ones, ratio, share, summed
from datajoust.objectives import Objective
from datajoust.resampling.ranking import rank_correlations
from datajoust.results.details import Axis, Detail, Plot, Series

LARGEST = 1e15  # of a label, and of a negative R². Resamples are stored in single precision, and must not overflow.
STRATA, _STRATUM_ROWS = 10, 30
MOST_BANDS, BAND_ROWS = 20, 10  # in the plot of residuals


def _errors(answers: Answers) -> Floats:
    return np.asarray(answers.truth - answers.predicted)


def _r2_terms(answers: Answers) -> Floats:
    deviations = answers.truth - np.median(answers.truth)  # Raw numbers' squares would swamp their variance.
    return beside_ones(_errors(answers) ** 2, deviations, deviations**2)


def _r2(sums: Floats) -> Floats:
    """Where the truth does not vary, it is 1 for perfect answers, and else 0."""
    errors, total, squares, rows = np.moveaxis(sums, -1, 0)
    variation = squares - share(total**2, rows)
    return np.where(variation > 1e-12 * squares, 1 - share(errors, variation), errors == 0).clip(min=-LARGEST)


def _spearman(answers: Answers) -> float:
    """0 where either does not vary, since a constant answer orders nothing."""
    from scipy.stats import rankdata

    first, second = (rankdata(one) - (len(one) + 1) / 2 for one in (answers.truth, answers.predicted))
    return float(share(first @ second, np.sqrt((first @ first) * (second @ second))))


def _moves_of_spearman(answers: Answers) -> tuple[float, float]:
    """A row at the end of one order, and at either end of the other. It weighs as three others do."""
    score, weight = _spearman(answers), 3 / (len(answers.truth) + 3)
    return (1 + score) * weight / 2, (1 - score) * weight


_ERROR = {"higher_is_better": False, "bounds": (0, inf), "has_unit": True}
rmse = summed(
    lambda one: beside_ones(_errors(one) ** 2), lambda sums: np.sqrt(ratio(sums)), name="rmse", title="RMSE", **_ERROR
)
mae = summed(lambda one: beside_ones(np.abs(_errors(one))), ratio, name="mae", title="MAE", **_ERROR)
r2 = summed(_r2_terms, _r2, name="r2", title="R\N{SUPERSCRIPT TWO}", bounds=(-inf, 1), needs_two_labels=True)
spearman = Metric(
    name="spearman",
    title="Rank correlation",
    bounds=(-1, 1),
    compute=_spearman,
    resampled=lambda one, draws: rank_correlations(one.truth, one.predicted, draws),
    moves=_moves_of_spearman,
    needs_two_labels=True,
)


class Regression(Objective):
    name = "regression"
    always_reported = (rmse, mae, r2, spearman)
    metrics = Registry(
        "metric", "datajoust.regression_metrics", {one.name: f"{__name__}:{one.name}" for one in always_reported}
    )
    default_metric, quality_metric, default_model = "rmse", "r2", "ridge"
    label_form = "the number you give each"
    variety = "whose labels are not all equal"
    constant_title = "Always the mean"

    def parse(self, texts: Sequence[str], separator: str = ",") -> Labels:
        numbers: Floats | None = None
        if separator != ";" and "_" not in "".join(texts):
            with suppress(ValueError):  # NumPy reads plain numbers many times faster.
                numbers = np.array(texts, dtype=np.float64)
        if numbers is None or not np.isfinite(numbers).all():
            numbers = _as_people_write(texts, separator)
        if large := [texts[row] for row in np.flatnonzero(np.abs(numbers) > LARGEST).tolist()]:
            beyond = f"beyond {LARGEST:g}"
            raise BadLabels({text: f"label {quoted(text)} is {beyond}" for text in large}, f"are {beyond}")
        return numbers

    def texts(self, labels: Labels) -> list[str]:
        return [repr(number).removesuffix(".0") for number in labels.tolist()]

    def contradict(self, copied: Labels, labels: Labels) -> NDArray[np.bool]:
        """A spreadsheet saves fewer digits than it read."""
        return np.asarray(~np.isclose(copied, labels, rtol=1e-4, atol=1e-3 * labels.std() if len(labels) else 0))

    def strata(self, labels: Labels) -> Ints:
        """Ranges of the label, with about as many rows each. Equal labels are in one."""
        count = min(STRATA, max(2, len(labels) // _STRATUM_ROWS))
        ordered = np.sort(labels)
        middle_ranks = ordered.searchsorted(labels, "left") + ordered.searchsorted(labels, "right")
        return np.unique(middle_ranks * count // (2 * len(labels) + 1), return_inverse=True)[1]

    def likeness(self, labels: Labels, others: Labels) -> Floats:
        """It falls to 0 where two labels differ by twice the standard deviation of the first ones."""
        return np.asarray(1 - np.abs(labels - others) / (2 * labels.std() or 1)).clip(min=0)

    def typical(self, labels: Labels) -> Labels:
        return np.asarray(labels.mean(keepdims=True))

    def pooled(self, rows: Ints, votes: Labels) -> Labels:
        """The median or, of an even number of votes, the lower of the middle two."""
        counts = np.unique(rows, return_counts=True)[1]
        return np.asarray(votes[np.lexsort((votes, rows))][counts.cumsum() - 1 - counts // 2])

    def details(self, runs: Sequence[Answers], sent: Labels, sent_title: str) -> dict[str, Detail]:
        return {"residuals": _residual_plot(runs)} if len(runs[0].truth) >= BAND_ROWS else {}


def _as_people_write(texts: Sequence[str], separator: str) -> Floats:
    """With decimal commas, or grouped thousands."""
    if words := [text for text in texts if not is_number(text)]:
        raise BadLabels({text: f"label {quoted(text)} is not a number" for text in words}, "are not numbers")
    try:
        return read_numbers({"label": texts}, range(1, len(texts) + 1), separator)["label"]
    except Malformed as fault:
        raise BadLabels({texts[(fault.line or 1) - 1]: str(fault)}, f"cannot be read ({fault})") from None


def _residual_plot(runs: Sequence[Answers]) -> Plot:
    """By bands of rows. A point for each row would give its hidden label away."""
    predicted = np.mean([run.predicted for run in runs], axis=0)
    order, errors = np.argsort(predicted, kind="stable"), np.array([_errors(run) for run in runs])
    count = min(MOST_BANDS, len(order) // BAND_ROWS)
    # Rows with equal predictions share a band, or the bands would follow the order of the test rows.
    cuts = [0]
    for cut in np.searchsorted(predicted[order], predicted[order][np.arange(1, count) * len(order) // count], "left"):
        cuts += [cut] if cut - cuts[-1] >= BAND_ROWS else []
    bands = np.split(order, cuts[1:])
    centres = [float(predicted[band].mean()) for band in bands]
    means, spreads = np.transpose([(errors[:, band].mean(), errors[:, band].std()) for band in bands])

    def series(title: str, values: Floats) -> Series:
        labels = [f"{len(band):,} rows" for band in bands]
        return Series(title=title, points=list(zip(centres, values.tolist(), strict=True)), labels=labels)

    return Plot(
        title="Residuals",
        caption=f"Test rows in bands of {BAND_ROWS} or more, by their prediction. Above 0, the model answers too low.",
        x=Axis(title="Predicted"),
        y=Axis(title="True less predicted"),
        series=[
            series("Mean", means),
            series("One standard deviation above", means + spreads),
            series("One below", means - spreads),
            Series(title="No error", points=[(centres[0], 0), (centres[-1], 0)], is_guide=True),
        ],
    )
