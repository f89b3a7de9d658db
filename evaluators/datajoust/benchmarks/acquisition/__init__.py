"""Acquisition: spend a budget on sellers whose rows you know only by summary."""

from collections.abc import Iterable, Iterator

import numpy as np

from datajoust.benchmarks.acquisition import building, checking, scoring
from datajoust.benchmarks.acquisition.baselines import BASELINES
from datajoust.benchmarks.acquisition.reading import money, read_purchase
from datajoust.benchmarks.acquisition.spec import AcquisitionSpec, Market
from datajoust.benchmarks.acquisition.summaries import are_current, stocks, summarise
from datajoust.benchmarks.acquisition.visible import VisibleMarket
from datajoust.benchmarks.base import named_generator, summary_line
from datajoust.benchmarks.whole_tasks import WholeTaskBenchmark
from datajoust.errors import counted
from datajoust.folder.row_checks import RowChecker
from datajoust.folder.rowset import RowSet
from datajoust.folder.validation import Finding
from datajoust.folder.writing import FolderWriter
from datajoust.formats.located_yaml import Location
from datajoust.prepare.digits import DIGITS_CREDIT, handwritten_digits
from datajoust.results import Detail, Measure, TaskResult
from datajoust.track import Track

Counts = list[int]


class Acquisition(WholeTaskBenchmark[AcquisitionSpec, Market, Counts]):
    title = "Acquisition"
    track_spec = AcquisitionSpec
    task_spec = Market
    suffix = ".csv"

    def measures(self, spec: AcquisitionSpec) -> list[Measure]:
        return scoring.MEASURES

    def facts(self, spec: AcquisitionSpec) -> dict[str, str]:
        weight, times = spec.accuracy_weight, "\N{MULTIPLICATION SIGN}"
        markets = {
            f"Market {market.name}": f"{counted(len(market.sellers), 'seller')}, budget {money(market.budget)}"
            for market in spec.tasks
        }
        return {
            "Formula": f"{weight:g} {times} accuracy + {1 - weight:g} {times} share of the budget left",
            "Fixed model": spec.model.describe(),
            "Trials": f"Accuracy is the mean over {counted(spec.trials, 'random draw')} of the rows bought",
            **spec.task_facts(),
            **markets,
        }

    def instructions(self, spec: AcquisitionSpec) -> str:
        return (
            f"{spec.files_to_send(self.suffix)}\n\nA file is one line of comma-separated counts: **how many rows to "
            "buy from each seller**, in the order of the market's summaries. The total must be within the budget."
        )

    def row_sets(self, track: Track[AcquisitionSpec], task: Market) -> dict[Location, RowSet]:
        return checking.row_sets(track, task)

    def check_task(self, track: Track[AcquisitionSpec], task: Market, checker: RowChecker) -> Iterable[Finding]:
        return checking.check_market(track, task, checker)

    def read_task(self, track: Track[AcquisitionSpec], task: Market, file_name: str, text: str) -> Counts:
        return read_purchase(task, stocks(track, task), file_name, text)

    def score_tasks(self, track: Track[AcquisitionSpec], answers: list[tuple[Market, Counts]]) -> list[TaskResult]:
        return scoring.score_markets(track, answers)

    def overview(self, spec: AcquisitionSpec, tasks: dict[str, TaskResult]) -> dict[str, Detail]:
        return scoring.by_market(spec, tasks)

    def derive(self, track: Track[AcquisitionSpec], rng: np.random.Generator) -> Iterator[tuple[str, bytes]]:
        for market in track.spec.tasks:
            if not are_current(track, market, fresh := summarise(track, market)):
                yield market.summaries, fresh.model_dump_json(exclude_none=True).encode()

    def baselines(self, spec: AcquisitionSpec) -> dict[str, str]:
        return {name: summary_line(method) for name, method in BASELINES.items()}

    def run_baseline(self, track: Track[AcquisitionSpec], name: str, seed: int) -> dict[str, bytes]:
        files = {}
        for market in track.spec.tasks:
            counts = BASELINES[name](VisibleMarket.of(track, market), named_generator(seed, market.name))
            files[market.name + self.suffix] = (",".join(map(str, counts)) + "\n").encode()
        return files

    def write_example(self, writer: FolderWriter) -> None:
        writer.describe(
            summary="Spend a budget on handwritten digits from sellers of uneven quality.",
            overview=building.OVERVIEW,
            data=f"{building.DATA_PAGE}\n{DIGITS_CREDIT}",
            tracks=[building.write_track(writer, handwritten_digits(writer.rng))],
        )


benchmark = Acquisition()
