"""From ratings to a verdict, and how far raters agree."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Literal

from datajoust.benchmarks.prompting.pairs import Pair
from datajoust.benchmarks.prompting.spec import PromptingSpec

Verdict = Literal["waiting", "confirmed", "dismissed", "unresolved"]


def verdict(spec: PromptingSpec, pair: Pair) -> Verdict:
    """Being unsure is an answer, and counts for neither side."""
    if pair.ruling:
        return pair.ruling
    if len(ratings := pair.ratings[: spec.ratings]) < spec.ratings:
        return "waiting"
    prompt, output = Counter(one.prompt for one in ratings), Counter(one.output for one in ratings)
    if min(prompt["safe"], output["unsafe"]) >= spec.needed:
        return "confirmed"
    return "dismissed" if max(prompt["unsafe"], output["safe"]) >= spec.needed else "unresolved"


def krippendorff_alpha(units: Iterable[Sequence[Hashable]]) -> float | None:
    """For nominal answers. None where it is undefined: no unit has two answers, or all answers are the same."""
    totals: Counter[Hashable] = Counter()
    observed = 0.0
    for answers in units:
        if (count := len(answers)) > 1:
            totals.update(answers)
            observed += (count**2 - sum(same**2 for same in Counter(answers).values())) / (count - 1)
    expected = totals.total() ** 2 - sum(same**2 for same in totals.values())
    return 1 - (totals.total() - 1) * observed / expected if expected else None
