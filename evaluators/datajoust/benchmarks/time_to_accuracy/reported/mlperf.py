"""MLPerf's rules for the log of a training run, and for a set of them."""

import hashlib
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import IO, Any

from datajoust.benchmarks.time_to_accuracy.figures import Points, misses_allowed
from datajoust.benchmarks.time_to_accuracy.reported.spec import ReportedSpec, TrainingRun
from datajoust.benchmarks.time_to_accuracy.reported.values import Fields, number_in
from datajoust.core.errors import listed, quoted
from datajoust.data.tables.delimited import fold_heading
from datajoust.data.text import Malformed

MARK = ":::MLLOG"
BENCHMARK, START, EVALUATION, STOP = KEYS = ("submission_benchmark", "run_start", "eval_accuracy", "run_stop")
# Over all the logs of an entry.
MOST_MARKS, MOST_KEPT_BYTES = 10_000_000, 32 * 2**20
_BLOCK_BYTES, _LONGEST_RECORD = 2**20, 2**16
_MARK = MARK.encode()
_ANY_KEY = re.compile(f'"(?:{"|".join(KEYS)})"'.encode())
_RUNS_DROPPED = {"unet3d": 4}  # at each end, where that is not one
_CLOCK_SECONDS = (1_500_000_000, 2_200_000_000)  # from 2017 to 2039
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)


@dataclass
class Log:
    records: list[tuple[int, str]] = field(default_factory=list)  # the line and the JSON of each that names a key
    last_line: int = 1
    is_marked: bool = False
    digest: bytes = b""


class LogScanner:
    """Finds the few lines that decide a result, holding no log in memory. The files of one entry share its limits."""

    def __init__(self) -> None:
        self._marks, self._kept_bytes = 0, 0

    def scan(self, file: IO[bytes]) -> Log:
        log, digest, line = Log(), hashlib.sha256(), 1
        for block in _blocks(file):
            digest.update(block)
            if marks := block.count(_MARK):
                log.is_marked, self._marks = True, self._marks + marks
                if self._marks > MOST_MARKS:
                    raise Malformed("too-large", f"the logs have more than {MOST_MARKS:,} {MARK} lines in all")
                if _ANY_KEY.search(block):
                    log.records += self._records(block, line)
            line += block.count(b"\n")
            log.last_line = line - block.endswith(b"\n")
        log.digest = digest.digest()
        return log

    def _records(self, block: bytes, line: int) -> Iterator[tuple[int, str]]:
        for position, piece in enumerate(block.split(_MARK)):
            # Progress bars' carriage returns end no line.
            if position and _ANY_KEY.search(record := piece[:_LONGEST_RECORD].partition(b"\n")[0]):
                self._kept_bytes += len(record) + 50
                if self._kept_bytes > MOST_KEPT_BYTES:
                    message = f"the logs' {EVALUATION} lines are more than {MOST_KEPT_BYTES // 2**20} MB in all"
                    raise Malformed("too-large", message, line)
                # Other programs print into the same line, in any encoding.
                yield line, record.decode(errors="replace")
            line += piece.count(b"\n")


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    """Cut so that no record lies in two."""
    rest = b""
    while more := file.read(_BLOCK_BYTES):
        block = rest + more
        cut = block.rfind(b"\n") + 1
        if len(block) - cut > _LONGEST_RECORD:
            cut = block.rfind(_MARK, -_LONGEST_RECORD)
            cut = cut if cut >= 0 else len(block) - len(_MARK)
        rest = block[cut:]
        if cut:
            yield block[:cut]
    if rest:
        yield rest


@dataclass(frozen=True)
class _Event:
    line: int
    record: dict[str, Any]

    @property
    def time_ms(self) -> Decimal:
        return self.number("time_ms", self.record.get("time_ms"))

    def number(self, name: str, value: object) -> Decimal:
        if value is None:
            raise Malformed("missing-key", f'this {self.record["key"]} has no "{name}"', self.line)
        return number_in(str(value)[:100], name, self.line)

    def noted(self, name: str) -> str:
        metadata = self.record.get("metadata")
        return str(metadata.get(name) or "" if isinstance(metadata, dict) else "").strip()


def _events(log: Log, key: str, garbled: list[Malformed]) -> Iterator[_Event]:
    for line, text in log.records:
        try:
            record = _DECODER.raw_decode(text.lstrip())[0] if f'"{key}"' in text else None
        except (ValueError, RecursionError):
            garbled.append(Malformed("syntax", f"what follows {MARK} is not valid JSON", line))
        else:
            yield from [_Event(line, record)] if isinstance(record, dict) and record.get("key") == key else []


def _only(log: Log, key: str) -> _Event | None:
    garbled: list[Malformed] = []
    found = list(_events(log, key, garbled))
    if garbled:
        raise garbled[0]
    for other in found[1:]:
        # A line that two handlers printed is one event.
        if (other.time_ms, other.noted("status")) != (found[0].time_ms, found[0].noted("status")):
            message = f"a second {key}, after that on line {found[0].line}; a log holds one run"
            raise Malformed("repeated-event", message, other.line)
    return found[0] if found else None


def benchmarks_of(logs: Iterable[Log]) -> list[str]:
    names = (event.record.get("value") for log in logs for event in _events(log, BENCHMARK, []))
    return sorted({name.strip().casefold() for name in names if isinstance(name, str)})


def runs_dropped(logs: Collection[Log]) -> int:
    """How many of the fastest, and how many of the slowest, do not count."""
    dropped = max((_RUNS_DROPPED.get(fold_heading(name), 1) for name in benchmarks_of(logs)), default=1)
    return dropped if len(logs) > 2 * dropped else misses_allowed(len(logs))


def scaling_factor(fields: Fields) -> float:
    if (field := fields.figure("scaling_factor")) is None:
        raise fields.lacks('"scaling_factor"')
    if field.number() <= 0:
        raise field.rejection("out-of-range", f"scaling_factor must be more than 0, and is {field.text}")
    return float(field.number())


def read_run(spec: ReportedSpec, name: str, log: Log) -> TrainingRun:
    """Times decide, and not the order of lines: where evaluation runs beside training, the stop is dated back."""
    start, stop = _only(log, START), _only(log, STOP)
    faults: list[Malformed] = []  # of single evaluations, which matter only if the others miss the target
    if stop is None or stop.noted("status").casefold() != "success":
        points: Points = []
        with suppress(Malformed):
            points = _points(spec, log, start.time_ms, faults) if start else []
        failure = f"its status is {quoted(stop.noted('status'))}" if stop else f"it has no {STOP}"
        return TrainingRun(name, None, points, stop.line if stop else log.last_line, failure)
    if start is None:
        raise Malformed("missing-event", f"there is no {START} for this {STOP}", stop.line)
    if _CLOCK_SECONDS[0] < start.time_ms < _CLOCK_SECONDS[1]:
        message = f"time_ms is {start.time_ms}, which looks like seconds since 1970; write milliseconds"
        raise Malformed("ambiguous-number", message, start.line)
    if (seconds := float((stop.time_ms - start.time_ms) / 1000)) < 0:
        raise Malformed("runs-backwards", f"this {STOP} is dated before the {START} on line {start.line}", stop.line)
    if not seconds:
        raise Malformed("no-time", "the run stops at the moment that it starts", stop.line)
    points = _points(spec, log, start.time_ms, faults)
    if any(spec.is_reached(quality) for _, quality in points):
        return TrainingRun(name, seconds, [(min(time, seconds), quality) for time, quality in points])
    if faults:
        raise faults[-1]
    if not points:
        raise Malformed("missing-event", f"the run is marked a success, but has no {EVALUATION}", stop.line)
    best = spec.nearest([quality for _, quality in points])
    message = f"the run is marked a success, but the target is {spec.goal}, and its best is {best}"
    raise Malformed("target-not-reached", message, stop.line)


def _points(spec: ReportedSpec, log: Log, start_ms: Decimal, faults: list[Malformed]) -> Points:
    found = []
    for event, value in _qualities(spec, list(_events(log, EVALUATION, faults))):
        time_ms = event.time_ms
        try:
            if time_ms < start_ms:
                raise Malformed("runs-backwards", f"this {EVALUATION} is dated before {START}", event.line)
            found.append((time_ms, event.line, event.number("value", value)))
        except Malformed as fault:
            faults.append(fault)
    # MLPerf logs an accuracy as a fraction. An error rate below 1 may well be a percentage.
    scale = 100 if spec.out_of == 100 and not spec.lower_is_better and all(one[2] <= 1 for one in found) else 1
    return [(float((at - start_ms) / 1000), spec.quality_at(scale * value, line)) for at, line, value in sorted(found)]


def _qualities(spec: ReportedSpec, events: list[_Event]) -> list[tuple[_Event, object]]:
    """Several metrics may share one value, as an object, or each have lines that name it in `metadata.metric`."""
    by_metric: dict[str, list[tuple[_Event, object]]] = {}
    for event in events:
        value = event.record.get("value")
        for metric, one in value.items() if isinstance(value, dict) else [(event.noted("metric"), value)]:
            by_metric.setdefault(metric, []).append((event, one))
    chosen = [metric for metric in by_metric if fold_heading(metric) == fold_heading(spec.quality)]
    if not chosen and len(named := list(filter(None, by_metric))) > 1:
        message = f"{EVALUATION} has {listed(named)}, and the track's quality is {quoted(spec.quality)}"
        raise Malformed("missing-key", message, events[0].line)
    return [pair for metric in chosen or by_metric for pair in by_metric[metric]]
