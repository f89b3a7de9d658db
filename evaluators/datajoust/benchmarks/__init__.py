"""The built-in benchmarks, a folder each, and all that a benchmark of your own needs to import."""

from datajoust.core.errors import Problem, Rejected, quoted
from datajoust.data.archives import Limits
from datajoust.data.submission import Submission
from datajoust.data.tables.delimited import TextTable, write_table
from datajoust.data.text import Malformed
from datajoust.folder.fields import Classes, DataFile
from datajoust.folder.row_checks import RowChecker
from datajoust.folder.spec import ModelTrackSpec, RowFiles, TaskSpec, TrackSpec
from datajoust.folder.validation import Finding
from datajoust.prepare.datasets import Dataset
from datajoust.prepare.noise import Noise
from datajoust.prepare.options import Options
from datajoust.prepare.recipe import Example, Recipe
from datajoust.prepare.writer import FolderWriter
from datajoust.results import Measure, Split, TaskResult
from datajoust.sandbox.trials import Trial
from datajoust.scoring.benchmark import (
    Baselines,
    Benchmark,
    BoardLayout,
    Description,
    FileGroup,
    Reading,
    Scores,
    in_order,
    read_tasks,
)
from datajoust.scoring.roles import (
    ContainerForm,
    ContainerTimer,
    Derivation,
    Merged,
    Merger,
    Overlap,
    Picked,
    Picker,
    TaskInput,
    Timing,
)
from datajoust.scoring.task import Task
from datajoust.scoring.track import Track

__all__ = [
    "Baselines", "Benchmark", "BoardLayout", "Classes", "ContainerForm", "ContainerTimer", "DataFile", "Dataset",
    "Derivation", "Description", "Example", "FileGroup", "Finding", "FolderWriter", "Limits", "Malformed", "Measure",
    "Merged", "Merger", "ModelTrackSpec", "Noise", "Options", "Overlap", "Picked", "Picker", "Problem", "Reading",
    "Recipe", "Rejected", "RowChecker", "RowFiles", "Scores", "Split", "Submission", "Task", "TaskInput",
    "TaskResult", "TaskSpec", "TextTable", "Timing", "Track", "TrackSpec", "Trial", "in_order", "quoted",
    "read_tasks", "write_table",
]  # fmt: skip
