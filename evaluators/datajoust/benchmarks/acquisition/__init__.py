"""Acquisition: spend a budget on sellers whose rows you know only by summary."""

from collections.abc import Iterator, Sequence
from typing import Any

from datajoust.benchmarks.acquisition import scoring
from datajoust.benchmarks.acquisition.baselines import BASELINES
from datajoust.benchmarks.acquisition.reading import money, read_purchase
from datajoust.benchmarks.acquisition.recipe import AcquisitionRecipe
from datajoust.benchmarks.acquisition.roles import ROLES
from datajoust.benchmarks.acquisition.spec import ANSWER_FORMAT, SUFFIX, AcquisitionSpec, Market
from datajoust.benchmarks.acquisition.summaries import are_current, out_of_date, stocks, summarise
from datajoust.benchmarks.acquisition.visible import VisibleMarket
from datajoust.benchmarks.whole_tasks import WholeTaskBenchmark
from datajoust.core.errors import Refused, counted, listed
from datajoust.data.submission import Submission
from datajoust.folder.row_checks import RowChecker, findings_of
from datajoust.folder.validation import Finding
from datajoust.results import Split
from datajoust.scoring.benchmark import Baselines, Description, Reading, Scores, in_order, read_tasks
from datajoust.scoring.track import Track

Counts = list[int]

_STARTER = """\
def answer(task):
    market = task.visible  # .budget, .sellers (their summaries), and your own .vectors and .labels
    return market.spend([seller.rows for seller in market.sellers])  # more to the larger sellers"""


def _write_counts(track: Track[AcquisitionSpec], task: Market, answer: Any) -> tuple[str, bytes]:
    names = [seller.name for seller in task.sellers]
    # A pandas Series may have been sorted, so its index decides: sellers' names, or else their positions.
    if hasattr(answer, "items") and getattr(answer, "ndim", 1) == 1:
        keys = [key for key, _ in answer.items()]
        by_position = set(keys) == set(range(len(names))) and not set(map(str, keys)) <= set(names)
        ordered = {names[key] if by_position else str(key): count for key, count in answer.items()}
        if len(ordered) < len(keys):
            raise Refused(f"The answer to market {task.name} names a seller twice.")
        if unknown := ordered.keys() - set(names):
            raise Refused(f"Market {task.name} has no seller {listed(sorted(unknown))}.")
        answer = [ordered.get(name, 0) for name in names]
    counts = in_order(answer, task.name, "a count for each seller, as a list or a dict")
    return task.name + SUFFIX, (",".join(map(str, counts)) + "\n").encode()


class Acquisition(WholeTaskBenchmark[AcquisitionSpec, Counts]):
    title = "Acquisition"
    track_spec = AcquisitionSpec
    roles = (AcquisitionRecipe(), *ROLES)

    def describe(self, spec: AcquisitionSpec) -> Description:
        quality, weight, times = spec.quality, spec.accuracy_weight, "\N{MULTIPLICATION SIGN}"
        markets = {
            f"Market {market.name}": f"{counted(len(market.sellers), 'seller')}, budget {money(market.budget)}"
            for market in spec.tasks
        }
        return Description(
            scoring.measures(spec),
            f"{spec.files_to_send(SUFFIX)}\n\n{ANSWER_FORMAT}",
            facts={
                "Formula": f"{weight:g} {times} {quality.in_text} + {1 - weight:g} {times} share of the budget left",
                "Fixed model": spec.model.describe(),
                "Trials": f"{quality.title} is the mean over {counted(spec.trials, 'random draw')} of the rows bought",
                **spec.task_facts(),
                **markets,
            },
            requirements=spec.providers(spec.metric),
            gives_resamples=True,
            fits_per_seed=spec.trials,
            practice_is_optional=True,
        )

    def check(self, track: Track[AcquisitionSpec]) -> Iterator[Finding]:
        yield from super().check(track)
        if not (quality := track.spec.quality).higher_is_better or quality.bounds[1] != 1:
            reason = "the score adds the metric to the share of the budget left, so higher must be better, up to 1"
            yield Finding(("metric",), "metric", f"{reason}; use {track.spec.objective_type.quality_metric}")

    def check_task(self, track: Track[AcquisitionSpec], task: Market, checker: RowChecker) -> Iterator[Finding]:
        sets, objective = track.row_sets(task), track.spec.objective_of(task)
        sellers = [rows for location, rows in sets.items() if location[0] == "sellers"]
        can_summarise = all(map(checker.is_sound, sellers))
        for location, rows in sets.items():
            is_seller = location[0] == "sellers"
            for finding in checker.check_labels(location, rows, objective, one_class_will_do=is_seller):
                can_summarise &= not is_seller
                yield finding
            # Sellers may well hold the same rows as each other, but none may hold a row that is scored.
            if task.test and location != ("test",):
                yield from checker.check_apart(location, rows, "test", sets["test",])
        if task.test is None and track.spec.conventions is None:
            message = "this is required: the rows that are scored must not be the ones that the buyer sees"
            yield Finding(("test",), "missing-key", message)
        if not track.files.has(task.summaries):
            yield Finding((), "not-derived", f"run `datajoust derive` to write {task.summaries}")
        elif can_summarise and not are_current(track, task, summarise(track, task)):
            yield from findings_of(out_of_date(task), "summaries")

    def read(self, track: Track[AcquisitionSpec], submission: Submission, splits: Sequence[Split]) -> Reading[Counts]:
        def read_task(market: Market, file_name: str, text: str) -> Counts:
            return read_purchase(market, stocks(track, market), file_name, text)

        return read_tasks(track.spec, submission, splits, SUFFIX, read_task)

    def score(
        self, track: Track[AcquisitionSpec], answers: dict[str, Counts], splits: Sequence[Split]
    ) -> dict[Split, Scores]:
        scores = {}
        for split in splits:
            markets = track.spec.tasks_of(split)
            results = {market.name: scoring.score_market(track, market, answers[market.name]) for market in markets}
            scores[split] = Scores(results, scoring.by_market(track.spec, results))
        return scores

    def baselines(self, spec: AcquisitionSpec) -> Baselines:
        return Baselines(BASELINES, VisibleMarket.of, _write_counts, _STARTER)


benchmark = Acquisition()
