"""What participants are told about a selection track."""

from datajoust.benchmarks.selection.spec import SelectionSpec
from datajoust.core.errors import listed

_DOCUMENTS_STARTER = """\
def answer(task):
    given = task.visible  # .pool and .dev are documents: see .sizes and .texts()
    return given.first_that_fit(rng.permutation(len(given.pool)))"""


def facts(spec: SelectionSpec) -> dict[str, str]:
    found = {
        "Fixed model": spec.model.describe(),
        "Size cap": spec.cap_text + (" for each task" if len(spec.tasks) > 1 else ""),
        "Labels": "Given with the pool" if spec.labels == "given" else "You supply them",
        "Practice tasks" if spec.hides_tasks else "Tasks": listed((task.name for task in spec.tasks), 50),
    }
    if not spec.objective_type.has_labels:
        del found["Labels"]
    if all(task.classes == spec.tasks[0].classes for task in spec.tasks):
        found |= {"Classes": listed(spec.tasks[0].classes, 1000)} if spec.tasks[0].classes else {}
    else:
        found |= {f"Classes of {task.name}": listed(task.classes, 1000) for task in spec.tasks}
    if len(spec.seeds) > 1:
        found["Seeds"] = f"The score is the mean over {len(spec.seeds)} seeds"
    found["Public test set"] = "Open: you can download it" if spec.open_test and not spec.hides_tasks else "Hidden"
    return found


def files_to_send(spec: SelectionSpec) -> str:
    kind = "JSON" if spec.is_dataperf_speech else "CSV"
    if len(spec.tasks) == 1:
        return f"Upload one {kind} file"
    names = ", ".join(f"`{task.name}{spec.suffix}`" for task in spec.tasks)
    return f"Upload a {kind} file for each task ({names}), together or in a zip"


def instructions(spec: SelectionSpec) -> str:
    return f"{files_to_send(spec)}. {answer_format(spec)}"


def answer_format(spec: SelectionSpec) -> str:
    (id_column, label_column), objective = spec.columns, spec.objective_type
    if spec.is_dataperf_speech:
        form = 'The form is `{"targets": {"word": [ids]}, "nontargets": [ids]}`.'
    elif not objective.has_labels:
        form = f"The `{id_column}` column names the rows. DataComp's subset file, `.npy`, will do too."
    elif spec.labels == "given":
        form = f"The `{id_column}` column names the rows. They keep the labels that the pool gives them."
    else:
        form = f"The `{id_column}` column names the rows, and `{label_column}` holds {objective.label_form}."
    once = "once" if spec.cap_unit == "rows" else "document once"
    variety = f", {objective.variety}" if objective.variety else ""
    return f"List at most **{spec.cap_text}** of the pool, each {once}{variety}. {form}"


def starter(spec: SelectionSpec) -> str:
    if not spec.objective_type.has_labels:
        return _DOCUMENTS_STARTER
    opening = "def answer(task):\n    pool = task.pool  # .ids, .labels, .vectors, .to_frame()\n"
    sample = f"{opening}    ids = rng.choice(pool.ids, min(track.spec.cap, len(pool)), replace=False)\n"
    if spec.labels == "supplied":
        label = "task.objective.classes[n % len(task.objective.classes)]" if spec.objective_type.has_classes else "n"
        return f"{sample}    return {{one: {label} for n, one in enumerate(ids)}}"
    if not spec.objective_type.has_one_class_a_row:
        return f"{sample}    return ids"
    return (
        f"{opening}    share = max(1, track.spec.cap // len(task.classes))\n"
        "    by_class = [rng.permutation(pool.ids[pool.labels == name])[:share] for name in task.classes]\n"
        "    return np.concatenate(by_class)[: track.spec.cap]"
    )
