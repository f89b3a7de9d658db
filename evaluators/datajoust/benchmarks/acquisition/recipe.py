"""From labelled vectors to an acquisition challenge, whose sellers differ in quality and in price."""

from collections.abc import Mapping
from typing import Any

from datajoust.benchmarks.acquisition.scoring import score_market
from datajoust.benchmarks.whole_tasks import TASK_SPLITS
from datajoust.prepare.datasets import Dataset
from datajoust.prepare.noise import Noise
from datajoust.prepare.options import Options
from datajoust.prepare.recipe import Assessor, Recipe
from datajoust.prepare.writer import FolderWriter
from datajoust.results import TaskResult

WRONG_LABELS = (0, 0, 0.2, 0.4, 0.6, 0.8)  # by seller, before they are shuffled
SELLERS = [f"seller-{number}" for number in range(1, len(WRONG_LABELS) + 1)]
SHARES = {"test": 0.25, "buyer": 0.09} | dict.fromkeys(SELLERS, 0.66 / len(SELLERS))
BUDGET = 150

OVERVIEW = """\
You have a budget, a few labelled rows of your own, and several sellers of training data. Some sell good labels and
some sell poor ones, and the price is no guide. You see only a summary and five sample rows of each.

Say how many rows to buy from each seller. We draw them at random, train the fixed model, and measure it on rows
like your own that you never see. How good it is counts most, and money left over counts a little.

The practice market comes with its sellers' rows and its test set, so you can try ideas without submitting.
"""

DATA_PAGE = """\
In each market, `buyer.csv` and `buyer.npy` hold your own labels and vectors. `summaries.json` holds the budget and,
for each seller: the price, the numbers of rows and columns, a ten-bin histogram of each feature, each feature's
correlation with the label or with each class, and five sample rows.
"""


class AcquisitionAssessor(Assessor):
    ceiling_title = "Every seller's rows with true labels, for the budget"

    @property
    def constant_title(self) -> str:
        return f"{super().constant_title}, spending nothing"

    def of_answer(self, answer: list[int]) -> TaskResult:
        return score_market(self.track, self.task, answer)

    def constant(self) -> TaskResult:
        weight = self.spec.accuracy_weight
        return TaskResult(score=weight * super().constant().score + (1 - weight), metrics={})

    def ceiling(self) -> TaskResult:
        best = self.trained(*self.clean_rows([self.track.rows(seller.files) for seller in self.task.sellers]))
        score, *resamples = (self.spec.accuracy_weight * one for one in (best.score, *best.resamples))
        return TaskResult(score=score, resamples=resamples, metrics={})


class AcquisitionRecipe(Recipe):
    goal = "Spend a budget on sellers of uneven quality."
    overview = OVERVIEW
    data_page = DATA_PAGE
    rows_per_class = len(TASK_SPLITS) * (len(SHARES) + 1)
    shuffles = takes_raw = True
    assessor = AcquisitionAssessor
    example_summary = "Spend a budget on handwritten digits from sellers of uneven quality."
    markets: Mapping[str, str] = TASK_SPLITS

    def write_track(self, writer: FolderWriter, dataset: Dataset, options: Options) -> dict[str, Any]:
        """Markets that share no row. The noise is that of the worst seller, and the others have less in proportion."""
        parts = dataset.tasks(self.markets, writer.rng)
        tasks = [_write_market(writer, name, self.markets[name], rows, options.noise) for name, rows in parts.items()]
        track = {"title": "Markets", "benchmark": "acquisition", "model": "logistic_regression"}
        return track | {"trials": 10, "accuracy_weight": 0.98, "tasks": tasks}


def _write_market(writer: FolderWriter, name: str, split: str, rows: Dataset, noise: Noise | None) -> dict[str, Any]:
    rng, parts = writer.rng, writer.encoded(rows.split(SHARES, writer.rng, "test"), "buyer")
    market: dict[str, Any] = {"name": name, "split": split, "classes": list(rows.classes), "budget": BUDGET}
    market["buyer"] = writer.add_dataset(f"{name}/buyer", parts["buyer"], "shown")
    market["test"] = writer.add_dataset(f"{name}/test", parts["test"], None if split == "dev" else "scored")
    market |= {"summaries": f"data/{name}/summaries.json", "sellers": []}
    # Past this share, wrong classes would begin to tell the truth again.
    chance = 1 - 1 / len(rows.classes) if rows.objective.has_one_class_a_row else 1
    for position, (seller, share) in enumerate(zip(SELLERS, rng.permutation(WRONG_LABELS), strict=True)):
        stock = parts[seller]
        if share:
            own = noise.scaled(share / max(WRONG_LABELS)) if noise else Noise(rate=share * chance)
            stock = stock.with_noise(own, rng)
        price = int(rng.integers(70, 111))
        cost: dict[str, Any] = {"price": price}
        if position % 2 and len(stock) > 1:  # a discount for buying in bulk
            first, rest = (round(factor * price / len(stock), 4) for factor in (1.3, 0.7))
            cost = {"tiers": [{"up_to": len(stock) // 2, "per_row": first}, {"per_row": rest}]}
        market["sellers"].append({"name": seller, **writer.add_dataset(f"{name}/{seller}", stock), **cost})
    return market
