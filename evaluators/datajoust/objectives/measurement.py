"""From a model's answers on a set of test rows to a task's result, with its resamples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Self

from datajoust.arrays import Ints, Labels
from datajoust.metrics import Answers, Metric
from datajoust.objectives import Objective
from datajoust.resampling.draws import Draws
from datajoust.results import Resampled, TaskResult
from datajoust.results.details import Detail


@dataclass(frozen=True)
class Measurement:
    objective: Objective
    metrics: Sequence[Metric]  # The first is the score.
    runs: Sequence[Answers]  # one for each of the track's seeds, or one for all of them
    draws: Draws | None = None
    spare: Sequence[Answers] = ()  # of further seeds, which only measure the spread
    answer: Sequence[Labels] = ()  # tells apart two submissions that predict alike
    whole: "Measurement | None" = None  # where these are some of its rows

    def on(self, rows: Ints | slice, draws: Draws | None) -> Self:
        """Its score alone, on some of the test rows. `draws` are of those rows alone."""
        runs, spare = ([one.take(rows) for one in part] for part in (self.runs, self.spare))
        return replace(self, metrics=self.metrics[:1], runs=runs, spare=spare, draws=draws, whole=self)

    def result(self, details: dict[str, Detail] | None = None) -> TaskResult:
        figures = {metric.name: fmean(map(metric.compute, self.runs)) for metric in self.metrics}
        result = TaskResult(score=figures[self.metrics[0].name], metrics=dict(figures), details=details or {})
        if not self.draws:
            return result
        whole = self.whole or self  # A lucky seed is lucky on all the parts at once.
        rng = (whole.draws or self.draws).noise(*self.answer, *(one.predicted for one in whole.runs))
        spread = self.objective.spread(self.metrics[0], self.runs, self.spare, self.draws, rng)
        (own, *others), f1 = spread.values.tolist(), self.objective.by_class(self.runs)
        classes = {name: Resampled(score=f1[name], resamples=one) for name, one in zip(f1, others, strict=True)}
        return result.model_copy(update={"resamples": own, "unseen": spread.unseen[0].tolist(), "classes": classes})
