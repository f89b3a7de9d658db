"""Valuation: give each training row a value, so that the fixed model does best without the lowest."""

from collections.abc import Iterator, Sequence

from datajoust.arrays import Floats
from datajoust.benchmarks.debugging import check_noisy_task
from datajoust.benchmarks.debugging.spec import DebuggingTask
from datajoust.benchmarks.debugging.visible import VisibleTask
from datajoust.benchmarks.id_tables import read_tables
from datajoust.benchmarks.valuation.baselines import suited_to
from datajoust.benchmarks.valuation.reading import read_values, write_values
from datajoust.benchmarks.valuation.recipe import ValuationRecipe
from datajoust.benchmarks.valuation.roles import ROLES
from datajoust.benchmarks.valuation.scoring import measures, score_task
from datajoust.benchmarks.valuation.spec import ANSWER_FORMAT, STEP_PERCENT, SUFFIX, ValuationSpec
from datajoust.benchmarks.whole_tasks import WholeTaskBenchmark, score_tasks
from datajoust.data.submission import Submission
from datajoust.folder.row_checks import RowChecker
from datajoust.folder.validation import Finding
from datajoust.results import Split
from datajoust.scoring.benchmark import Baselines, Description, Reading, Scores
from datajoust.scoring.track import Track

_STARTER = """\
def answer(task):
    train = task.train  # .ids, .labels, .vectors, .to_frame()
    distances = np.linalg.norm(train.vectors - train.vectors.mean(axis=0), axis=1)
    return -distances  # the lowest values for the rows farthest from the centre"""


class Valuation(WholeTaskBenchmark[ValuationSpec, Floats]):
    title = "Valuation"
    track_spec = ValuationSpec
    roles = (ValuationRecipe(), *ROLES)

    def describe(self, spec: ValuationSpec) -> Description:
        steps = f"{STEP_PERCENT}% of the rows are removed at each, up to {STEP_PERCENT * spec.steps}%"
        return Description(
            measures(spec),
            f"{spec.files_to_send(SUFFIX)}\n\n{ANSWER_FORMAT}",
            {"Fixed model": spec.model.describe(), "Steps": steps, **spec.task_facts()},
            requirements=spec.providers(spec.metric),
            gives_resamples=True,
            seals_details=True,
            fits_per_seed=spec.steps + 1,
            practice_is_optional=True,
        )

    def check_task(self, track: Track[ValuationSpec], task: DebuggingTask, checker: RowChecker) -> Iterator[Finding]:
        return check_noisy_task(track, task, checker)

    def read(self, track: Track[ValuationSpec], submission: Submission, splits: Sequence[Split]) -> Reading[Floats]:
        return read_tables(track, submission, splits, read_values)

    def score(
        self, track: Track[ValuationSpec], answers: dict[str, Floats], splits: Sequence[Split]
    ) -> dict[Split, Scores]:
        return score_tasks(track, answers, splits, score_task)

    def baselines(self, spec: ValuationSpec) -> Baselines:
        return Baselines(suited_to(spec), VisibleTask.of, write_values, _STARTER)


benchmark = Valuation()
