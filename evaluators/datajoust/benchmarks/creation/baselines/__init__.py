"""Creation baselines. Each file stands alone: it takes a `VisibleTask` and returns (example, label) pairs."""

from datajoust.benchmarks.creation.baselines.augmented import augmented
from datajoust.benchmarks.creation.baselines.filtered import filtered
from datajoust.benchmarks.creation.baselines.random import random
from datajoust.benchmarks.creation.baselines.relabelled import relabelled
from datajoust.benchmarks.creation.spec import CreationSpec
from datajoust.scoring.benchmark import Method


def suited_to(spec: CreationSpec) -> dict[str, Method]:
    cleaned = {"relabelled": relabelled} if spec.objective_type.has_one_class_a_row else {"filtered": filtered}
    return {"random": random, "augmented": augmented, **cleaned}
