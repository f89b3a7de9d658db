"""Selection baselines. Each file stands alone: it takes a `VisibleTask` and returns a `Subset`."""

from datajoust.benchmarks.selection.baselines import text
from datajoust.benchmarks.selection.baselines.early_loss import early_loss
from datajoust.benchmarks.selection.baselines.facility_location import facility_location
from datajoust.benchmarks.selection.baselines.farthest_point import farthest_point
from datajoust.benchmarks.selection.baselines.medoids import medoids
from datajoust.benchmarks.selection.baselines.model_labels import model_labels
from datajoust.benchmarks.selection.baselines.pseudo_labels import pseudo_labels
from datajoust.benchmarks.selection.baselines.random import random
from datajoust.benchmarks.selection.spec import SelectionSpec
from datajoust.models.networks import NetworkModel
from datajoust.scoring.benchmark import Method


def suited_to(spec: SelectionSpec) -> dict[str, Method]:
    if not spec.objective_type.has_labels:
        return text.suited_to(spec)
    has_class_numbers = spec.objective_type.has_one_class_a_row
    if spec.labels == "given":
        labelled = {"medoids": medoids, "facility-location": facility_location, "farthest-point": farthest_point}
        is_network = has_class_numbers and isinstance(spec.model.build(), NetworkModel)
        return {"random": random, **labelled, **({"early-loss": early_loss} if is_network else {})}
    if all(task.dev for task in spec.tasks):
        taught = {"pseudo-labels": pseudo_labels} if has_class_numbers else {"model-labels": model_labels}
        return {"random": random, **taught}
    return {"random": random}
