"""How alike prompts are."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from datajoust.arrays import blocks
from datajoust.benchmarks.prompting.spec import words_of

PIECE = 4  # characters


def _incidence(sets: Sequence[set[str]]) -> Any:
    """A sparse matrix with a row for each set."""
    from scipy.sparse import csr_array

    numbers: dict[str, int] = {}
    columns = [numbers.setdefault(item, len(numbers)) for items in sets for item in sorted(items)]
    ends = np.cumsum([0, *map(len, sets)])
    return csr_array((np.ones(len(columns), dtype=np.int32), columns, ends), shape=(len(sets), len(numbers)))


def _pieces(prompt: str) -> set[str]:
    """Numbers are left out, since any prompt can be padded with new ones."""
    padded = [f" {word} " for word in words_of(prompt) if not any(map(str.isdigit, word))]
    return {word[start : start + PIECE] for word in padded for start in range(max(1, len(word) - PIECE + 1))} or {
        prompt
    }


@lru_cache(maxsize=16)  # A leaderboard asks again and again about the same prompts.
def earlier_near_duplicates(prompts: tuple[str, ...], threshold: float) -> list[int | None]:
    """For each prompt, the first before it with which it shares this much of their pieces of words (Jaccard)."""
    found: list[int | None] = []
    if not prompts:
        return found
    pieces = _incidence([_pieces(prompt) for prompt in prompts])
    sizes = np.diff(pieces.indptr)
    for block in blocks(len(prompts), max(1, 2**20 // len(prompts))):
        shared = (pieces[block] @ pieces[: block.stop].T).toarray()
        alike = np.tril(
            shared >= threshold * (sizes[block, None] + sizes[: block.stop] - shared) - 1e-9, block.start - 1
        )
        found += [int(row.argmax()) if row.any() else None for row in alike]
    return found


def diversity_of_words(prompts: Sequence[str]) -> float:
    return diversity(_incidence([set(words_of(prompt)) or {prompt} for prompt in prompts])) if prompts else 0.0


def diversity(vectors: Any) -> float:
    """The mean cosine distance over all pairs of rows, held between 0 and 1. One row has none."""
    if (count := vectors.shape[0]) < 2:
        return 0.0
    lengths = np.sqrt((vectors * vectors).sum(axis=1))
    total = vectors.T @ np.divide(1, lengths, out=np.zeros(count), where=lengths > 0)
    return float(np.clip(1 - (total @ total - np.count_nonzero(lengths)) / (count * (count - 1)), 0, 1))
