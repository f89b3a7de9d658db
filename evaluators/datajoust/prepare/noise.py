"""Label noise, injected once when a challenge is made."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from datajoust.arrays import Floats, Ints, Labels
from datajoust.core.errors import Refused, listed, quoted
from datajoust.data.labels import ClassNumbers
from datajoust.folder.fields import AnyCase, Spec
from datajoust.objectives import Objective
from datajoust.objectives.classification import as_objective

DEFAULT_RATE = 0.3
Share = Annotated[float, Field(gt=0, lt=1)]


class Noise(Spec):
    kind: Annotated[Literal["uniform", "class-dependent"], AnyCase] = "uniform"  # Whether mistakes depend on the class.
    rate: Share | None = None  # The share of labels to make wrong.
    flips: dict[str, dict[str, Share]] | None = None  # In place of `rate`: shares such as `{cat: {dog: 0.2}}`.

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.rate is None) == (self.flips is None):
            raise ValueError("give either `rate` or `flips`")
        if self.flips is not None and self.kind == "uniform":
            raise ValueError("`flips` needs `kind: class-dependent`")
        for true, shares in (self.flips or {}).items():
            if sum(shares.values()) >= 1:
                raise ValueError(f"the flips of {quoted(true)} must add up to less than 1")
        return self

    def unknown_classes(self, classes: Sequence[str]) -> list[str]:
        known = ClassNumbers(classes)
        named = (name for true, shares in (self.flips or {}).items() for name in (true, *shares))
        return sorted({name for name in named if known.find(name) is None})

    def scaled(self, factor: float) -> Self:
        flips = self.flips and {true: {k: factor * v for k, v in shares.items()} for true, shares in self.flips.items()}
        return self.model_copy(update={"rate": self.rate and float(factor * self.rate), "flips": flips})

    def why_unsuited(self, objective: Objective) -> str:
        if self.kind != "uniform" and not objective.has_one_class_a_row:
            return f"class-dependent noise is for classification, and not for {objective.name}"
        return ""

    def apply(
        self, classes: Sequence[str] | Objective, truth: Labels, vectors: Floats, rng: np.random.Generator
    ) -> Labels:
        """The labels with exactly the stated shares made wrong, up to rounding. `vectors` may be of the first rows.

        It takes a task's objective or, for classification, its classes.
        """
        noisy, objective = truth.copy(), as_objective(classes)
        if reason := self.why_unsuited(objective):
            raise Refused(f"{reason.capitalize()}.")
        if self.kind == "uniform":
            wrong = rng.permutation(len(truth))[: round((self.rate or 0) * len(truth))]
            noisy[wrong] = objective.spoiled(truth, wrong, rng)
            return noisy
        for true, shares in self._flips(objective.classes, truth, vectors).items():
            members = rng.permutation(np.flatnonzero(truth == true))
            ends = np.round(np.cumsum(list(shares.values())) * len(members)).astype(int)
            for label, rows in zip(shares, np.split(members, ends), strict=False):
                noisy[rows] = label
        return noisy

    def _flips(self, classes: Sequence[str], truth: Ints, vectors: Floats) -> dict[int, dict[int, float]]:
        if unknown := self.unknown_classes(classes):
            raise Refused(f"The noise names classes that the task lacks: {listed(unknown)}.")
        if self.rate is None:
            known = ClassNumbers(classes)
            return {
                known.find(true) or 0: {known.find(wrong) or 0: share for wrong, share in shares.items()}
                for true, shares in (self.flips or {}).items()
            }
        if len(classes) == 2:  # Flipping both ways alike would be uniform noise.
            return {1: {0: self.rate}}
        from scipy.spatial.distance import cdist

        present = np.unique(truth := truth[: len(vectors)])
        centres = np.array([vectors[truth == label].mean(axis=0) for label in present])
        nearest = (cdist(centres, centres) + np.diag(np.full(len(present), np.inf))).argmin(axis=1)
        return {int(true): {int(present[other]): self.rate} for true, other in zip(present, nearest, strict=True)}
