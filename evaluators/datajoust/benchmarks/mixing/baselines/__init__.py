"""Mixing baselines. Each file stands alone: it takes `VisibleSources` and returns a weight for each source."""

from datajoust.benchmarks.mixing.baselines.like_dev import like_dev
from datajoust.benchmarks.mixing.baselines.proportional import proportional
from datajoust.benchmarks.mixing.baselines.random import random
from datajoust.benchmarks.mixing.baselines.uniform import uniform
from datajoust.benchmarks.mixing.spec import MixingSpec
from datajoust.scoring.benchmark import Method


def suited_to(spec: MixingSpec) -> dict[str, Method]:
    methods: dict[str, Method] = {"random": random, "uniform": uniform, "proportional": proportional}
    return methods | ({"like-dev": like_dev} if all(task.dev for task in spec.tasks) else {})
