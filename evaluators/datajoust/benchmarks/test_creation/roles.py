"""What test-creation adds to the contract: containers and pictures."""

from datajoust.benchmarks.selection.roles import OVERLAP
from datajoust.benchmarks.test_creation.spec import SUFFIX, TestCreationSpec, TestCreationTask
from datajoust.scoring.roles import ContainerForm, Picked, Picker, TaskInput
from datajoust.scoring.track import Track

STARTER = """
def answer(task, rng):
    pool = read_rows("pool")
    chosen = rng.sample(pool, min(task["budget"], len(pool)))
    return [["id", "label"], *([row["id"], rng.choice(task["classes"])] for row in chosen)]
"""


def task_input(track: Track[TestCreationSpec], task: TestCreationTask) -> TaskInput:
    spec, rows = track.spec, {"train": task.train, "validation": task.validation, "pool": task.pool}
    settings = {"models": [model.model_dump(mode="json") for model in spec.models], "model_seeds": spec.seeds}
    return TaskInput(spec.cap, task.classes, task.name + SUFFIX, rows, settings=settings)


ROLES = (
    ContainerForm(task_input, lambda spec: spec.answer_format, STARTER),
    OVERLAP,
    Picker("pool", "Rows sent, with your labels", lambda spec, sent: Picked(sent.rows, sent.labels)),
)
