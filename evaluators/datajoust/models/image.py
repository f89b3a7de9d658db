"""A fixed model that is an organizer's image. These are its settings; `scoring.containers.model` runs it."""

from collections.abc import Sequence
from typing import NoReturn

from datajoust.arrays import Labels
from datajoust.core.errors import InvalidChallenge, Problem
from datajoust.models import WITH_LABELS, FixedModel, Rows
from datajoust.models.context import NO_CONTEXT, Context, Needs
from datajoust.sandbox.spec import ContainerSpec, Resources


class ImageModel(FixedModel, Resources):
    """Your own model, in any language. Write `model: {image: FILE}`. The limits are those of one fit."""

    title = "The organizers' own model, as an image"
    objectives = WITH_LABELS
    fewest_runs = 3

    seeded: bool = True  # Whether its predictions depend on the seed. If not, one fit serves all seeds.

    def train(self, rows: Rows, labels: Labels, seeds: Sequence[int], context: Context = NO_CONTEXT) -> NoReturn:
        raise InvalidChallenge(Problem("model", "a model that is an image can be trained only to score a submission"))

    @property
    def limits(self) -> ContainerSpec:
        return ContainerSpec.model_validate(self.amounts())

    @property
    def needs(self) -> Needs:
        return Needs("gpu" if self.gpus else "cpu", self.memory_mb, self.seconds)

    @property
    def uses_seed(self) -> bool:
        return self.seeded

    def device_used(self, context: Context) -> str:
        return f"{'GPU' if self.gpus else 'CPU'}, in a container"

    def gains_from_threads(self, value_count: int) -> bool:
        return False  # Each fit may take all that the job was given.
