"""Test-creation baselines. Each file stands alone: it takes a `VisibleTask` and returns pool rows with labels."""

from datajoust.benchmarks.test_creation.baselines.disagreement import disagreement
from datajoust.benchmarks.test_creation.baselines.error_neighbours import error_neighbours
from datajoust.benchmarks.test_creation.baselines.random import random
from datajoust.benchmarks.test_creation.spec import TestCreationSpec
from datajoust.scoring.benchmark import Method


def suited_to(spec: TestCreationSpec) -> dict[str, Method]:
    methods: dict[str, Method] = {"random": random}
    if spec.other_models:
        methods["disagreement"] = disagreement
    if all(task.validation for task in spec.tasks):
        methods["error-neighbours"] = error_neighbours
    return methods
