"""The settings of a valuation track. Its tasks are debugging's: training rows of which some were made bad."""

from pydantic import Field

from datajoust.benchmarks.debugging.spec import DebuggingTask
from datajoust.benchmarks.whole_tasks import QualitySpec
from datajoust.folder.spec import SubgroupSpec

SUFFIX = ".csv"
STEP_PERCENT = 5
ANSWER_FORMAT = (
    "A file has the columns `id` and `value`, and gives **every training row** one number. The rows with the lowest "
    "values are removed first. Rows with equal values are removed in a random order, which is the same for all teams."
)


class ValuationSpec(QualitySpec, SubgroupSpec):
    visible_settings = {"model", "seeds", "metric", "steps"}

    conventions: None = None
    steps: int = Field(default=10, ge=1, le=19)  # How often a further 5% of the training rows is removed.
    tasks: list[DebuggingTask]
