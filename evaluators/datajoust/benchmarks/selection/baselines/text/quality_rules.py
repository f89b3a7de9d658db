from collections.abc import Iterator

import numpy as np

from datajoust.benchmarks.selection.documents import VisibleDocuments
from datajoust.benchmarks.selection.spec import Subset

COMMON_WORDS = {"the", "be", "to", "of", "and", "that", "have", "with"}


def quality_rules(task: VisibleDocuments, rng: np.random.Generator) -> Subset:
    """Random documents that look like English prose, by rules like Gopher's. The others only fill what is left."""

    def prose_first() -> Iterator[int]:
        order, others = rng.permutation(len(task.pool)), []
        for row, text in zip(order, task.pool[order].texts(), strict=True):
            if _is_prose(text):
                yield row
            else:
                others.append(row)
        yield from others

    return task.first_that_fit(prose_first())


def _is_prose(text: str) -> bool:
    words, lines = text.lower().split(), [line.strip() for line in text.splitlines() if line.strip()]
    return (
        len(words) >= 50
        and 3 <= sum(map(len, words)) / len(words) <= 10
        and sum(any(map(str.isalpha, word)) for word in words) >= 0.8 * len(words)
        and text.count("#") + text.count("...") <= 0.1 * len(words)
        and len(COMMON_WORDS.intersection(words)) >= 2
        and sum(line.startswith(("-", "*", "\N{BULLET}")) for line in lines) <= 0.9 * len(lines)
        and sum(line.endswith("...") for line in lines) <= 0.3 * len(lines)
        and len(set(lines)) >= 0.7 * len(lines)
    )
