"""Baselines for documents. Each file stands alone: it takes `VisibleDocuments` and returns a `Subset`."""

from datajoust.benchmarks.selection.baselines.text.classifier import classifier
from datajoust.benchmarks.selection.baselines.text.dsir import dsir
from datajoust.benchmarks.selection.baselines.text.minhash import minhash
from datajoust.benchmarks.selection.baselines.text.quality_rules import quality_rules
from datajoust.benchmarks.selection.baselines.text.random import random
from datajoust.benchmarks.selection.spec import SelectionSpec
from datajoust.scoring.benchmark import Method


def suited_to(spec: SelectionSpec) -> dict[str, Method]:
    methods: dict[str, Method] = {"random": random, "quality-rules": quality_rules, "minhash": minhash}
    return methods | ({"classifier": classifier, "dsir": dsir} if all(task.dev for task in spec.tasks) else {})
