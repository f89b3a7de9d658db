"""Which file of a report is which, and the rules that span them."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import TypeVar

from datajoust.benchmarks.time_to_accuracy.figures import FEWEST_TO_DROP, counted_runs
from datajoust.benchmarks.time_to_accuracy.reported import dawnbench, mlperf
from datajoust.benchmarks.time_to_accuracy.reported.spec import InferenceEntry, ReportedSpec, TrainingEntry, TrainingRun
from datajoust.benchmarks.time_to_accuracy.reported.systems import read_system
from datajoust.benchmarks.time_to_accuracy.reported.values import Fields
from datajoust.errors import Problem, Rejected, counted, listed, printable
from datajoust.formats.text import Malformed, decode
from datajoust.submission import Submission, file_stem

T = TypeVar("T")
MOST_RUNS = 100


class Report:
    """A submission's files. It gathers the problems of all of them."""

    def __init__(self, spec: ReportedSpec, submission: Submission) -> None:
        self._spec, self._files = spec, submission.files
        self._unread = sorted(self._files)
        self._problems: list[Problem] = []
        if not self._files:
            raise Rejected(Problem("missing-task", "the submission is empty"))

    @property
    def notes(self) -> list[str]:
        return [f"Not read, because the entry does not need it: {listed(self._unread)}."] if self._unread else []

    @property
    def _holdings(self) -> str:
        advice = " alone, so put the entry's files in one folder or zip" if len(self._files) == 1 else ""
        return f"the submission holds {listed(self._files)}{advice}"

    def training(self) -> TrainingEntry:
        fields = self._fields(self._named(".json"))
        if logs := [name for name in self._unread if mlperf.MARK.encode() in self._files[name]]:
            runs = self._logged_runs(logs)
        else:
            runs = self._tabled_run(fields)
        system = fields and self._attempt("", lambda: read_system(fields))
        if self._problems or not system:
            raise Rejected(*self._problems)
        return TrainingEntry(system, runs)

    def inference(self) -> InferenceEntry:
        if not (fields := self._fields(self._named(".json") or self._unread[: len(self._files) == 1])):
            raise Rejected(*self._problems)
        return dawnbench.read_inference(self._spec, fields)

    def _named(self, *suffixes: str) -> list[str]:
        return [name for name in self._unread if name.casefold().removesuffix(".txt").endswith(suffixes)]

    def _attempt(self, name: str, read: Callable[[], T]) -> T | None:
        self._unread = [other for other in self._unread if other != name]
        try:
            return read()
        except Malformed as fault:
            self._problems.append(fault.in_file(name))
        except Rejected as rejection:
            self._problems += rejection.all_problems
        return None

    def _fields(self, names: list[str]) -> Fields | None:
        """An entry's own JSON file, any system description beside it, or both."""
        systems = [name for name in names if "system" in name.casefold()]
        entries = [name for name in names if name not in systems]
        if not names:
            message = f"there is no JSON file that describes the system; {self._holdings}"
            self._problems.append(Problem("missing-file", message))
        elif len(entries) > 1 or len(names) > 2:
            self._problems.append(Problem("repeated-file", f"send one entry at a time; this holds {listed(names)}"))
        else:
            fields = Fields()
            for name in (*entries, *systems):
                self._attempt(name, partial(self._add, fields, name))
            return fields if len(fields.files) == len(names) else None
        return None

    def _add(self, fields: Fields, name: str) -> None:
        fields.add(name, decode(self._files[name]))

    def _tabled_run(self, fields: Fields | None) -> list[TrainingRun]:
        others = [name for name in self._unread if name.casefold().endswith((".txt", ".log"))]
        tables = self._named(".tsv", ".csv") or [name for name in others if file_stem(name).casefold() != "readme"]
        stem = file_stem(fields.files[0]).casefold() if fields else None
        tables = [name for name in tables if file_stem(name).casefold() == stem] or tables
        if len(tables) != 1:
            wanted = f"a training entry has one TSV file of its progress, or logs with {mlperf.MARK} lines"
            rule = "repeated-file" if tables else "missing-file"
            self._problems.append(Problem(rule, f"{wanted}; {self._holdings}"))
            return []
        run = self._attempt(tables[0], lambda: dawnbench.read_log(self._spec, "Run", decode(self._files[tables[0]])))
        return [run] if run else []

    def _logged_runs(self, names: list[str]) -> list[TrainingRun]:
        wanted = self._spec.runs
        if len(names) != wanted if wanted else not FEWEST_TO_DROP <= len(names) <= MOST_RUNS:
            needs = counted(wanted, "run") if wanted else f"{FEWEST_TO_DROP} to {MOST_RUNS} runs"
            self._problems.append(Problem("run-count", f"a result is {needs}, a log each; this has {len(names):,}"))
        read = {name: self._attempt(name, partial(self._logged_run, name)) for name in names[:MOST_RUNS]}
        runs = {name: run for name, run in read.items() if run}
        first_with: dict[bytes, str] = {}
        for name in runs:
            if (first := first_with.setdefault(self._files[name], name)) != name:
                self._problems.append(Problem("repeated-run", f"this is a copy of {printable(first)}", printable(name)))
        if len(runs) == len(names) and not counted_runs([run.seconds for run in runs.values()]):
            aborted = {name: run for name, run in runs.items() if run.seconds is None}
            message = f"this run was aborted, and {len(aborted)} of {len(runs)} aborted make the result void"
            self._problems += [
                Problem("void", message, printable(name), run.stop_line) for name, run in aborted.items()
            ]
        return list(runs.values())

    def _logged_run(self, name: str) -> TrainingRun:
        return mlperf.read_run(self._spec, printable(PurePosixPath(name).name, 80), self._files[name])
