"""Test-creation: find and label the rows of a pool that the fixed models get wrong."""

from collections.abc import Iterator, Sequence

from datajoust.benchmarks.id_tables import read_tables
from datajoust.benchmarks.selection.spec import Subset
from datajoust.benchmarks.test_creation.baselines import suited_to
from datajoust.benchmarks.test_creation.reading import read_rows, write_rows
from datajoust.benchmarks.test_creation.recipe import TestCreationRecipe
from datajoust.benchmarks.test_creation.roles import ROLES
from datajoust.benchmarks.test_creation.scoring import MEASURES, SHARED_CREDIT, score_task
from datajoust.benchmarks.test_creation.spec import SUFFIX, TestCreationSpec, TestCreationTask
from datajoust.benchmarks.test_creation.visible import VisibleTask
from datajoust.benchmarks.whole_tasks import WholeTaskBenchmark, check_row_sets, check_truth, score_tasks
from datajoust.core.errors import listed
from datajoust.data.submission import Submission
from datajoust.folder.row_checks import RowChecker
from datajoust.folder.validation import Finding
from datajoust.models import MODELS
from datajoust.results import Split
from datajoust.scoring.benchmark import Baselines, BoardLayout, Description, Reading, Scores
from datajoust.scoring.track import Track

_STARTER = """\
def answer(task):
    seen = task.visible
    votes = seen.votes(seen.pool)  # rows x classes: the share of the fixed models that answer each class
    rows = np.argsort(votes.max(axis=1))[: seen.cap]  # those that the models least agree on
    return {task.pool.ids[row]: task.classes[votes[row].argmax()] for row in rows}"""


class TestCreation(WholeTaskBenchmark[TestCreationSpec, Subset]):
    title = "Test creation"
    track_spec = TestCreationSpec
    roles = (TestCreationRecipe(), *ROLES)

    def describe(self, spec: TestCreationSpec) -> Description:
        facts = {
            "Fixed models": "; ".join(model.describe() for model in spec.models),
            "Size cap": f"{spec.cap:,} rows for each task",
            "Credit": "A row that you label right earns the share of the fixed models that get it wrong",
            "Classes": listed(dict.fromkeys(name for task in spec.tasks for name in task.classes), 1000),
        }
        needed = ([*MODELS.provider(one.name), *MODELS.get(one.name).requirements] for one in spec.other_models)
        return Description(
            MEASURES,
            f"{spec.files_to_send(SUFFIX)}\n\n{spec.answer_format}",
            facts | spec.task_facts(),
            board=BoardLayout(shared_credit=SHARED_CREDIT),
            requirements=[name for names in needed for name in names],
            seals_details=True,
            practice_is_optional=True,
        )

    def check_task(
        self, track: Track[TestCreationSpec], task: TestCreationTask, checker: RowChecker
    ) -> Iterator[Finding]:
        yield from check_row_sets(track, task, checker, unlabelled={"pool"})
        yield from check_truth(track, task, task.pool, checker)

    def read(self, track: Track[TestCreationSpec], submission: Submission, splits: Sequence[Split]) -> Reading[Subset]:
        return read_tables(track, submission, splits, read_rows)

    def score(
        self, track: Track[TestCreationSpec], answers: dict[str, Subset], splits: Sequence[Split]
    ) -> dict[Split, Scores]:
        return score_tasks(track, answers, splits, score_task)

    def baselines(self, spec: TestCreationSpec) -> Baselines:
        return Baselines(suited_to(spec), VisibleTask.of, write_rows, _STARTER)


benchmark = TestCreation()
