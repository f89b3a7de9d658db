"""The log of one MLPerf training run."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import Any

from datajoust.benchmarks.time_to_accuracy.reported.spec import ReportedSpec, TrainingRun
from datajoust.benchmarks.time_to_accuracy.reported.values import number_in
from datajoust.errors import quoted
from datajoust.formats.text import Malformed

MARK = ":::MLLOG"
START, EVALUATION, STOP = "run_start", "eval_accuracy", "run_stop"
_READ_KEYS = re.compile(f'"(?:{START}|{EVALUATION}|{STOP})"')
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)


@dataclass(frozen=True)
class _Event:
    line: int
    key: str
    time_ms: Decimal
    record: dict[str, Any]


def _events(text: str) -> Iterator[_Event]:
    """Only those that decide the time. Several processes may write one log, and garble other lines."""
    for number, line in enumerate(text.split("\n"), 1):
        for payload in filter(_READ_KEYS.search, line.split(MARK)[1:]):
            try:
                record = _DECODER.raw_decode(payload.lstrip())[0]
            except (ValueError, RecursionError):
                raise Malformed("syntax", f"what follows {MARK} is not valid JSON", number) from None
            if isinstance(record, dict) and record.get("key") in (START, EVALUATION, STOP):
                yield _Event(number, record["key"], _number(record, "time_ms", number), record)


def _number(record: dict[str, Any], key: str, line: int) -> Decimal:
    if record.get(key) is None:
        raise Malformed("missing-key", f'this {record["key"]} has no "{key}"', line)
    return number_in(str(record[key])[:100], key, line)


def _only(events: list[_Event], key: str, last_line: int) -> _Event:
    found = [event for event in events if event.key == key]
    if len(found) > 1:
        message = f"a second {key}, after that on line {found[0].line}; a log holds one run"
        raise Malformed("repeated-event", message, found[1].line)
    if not found:
        raise Malformed("missing-event", f"the log ends without a {key}", last_line)
    return found[0]


def read_run(spec: ReportedSpec, name: str, content: bytes) -> TrainingRun:
    # Other programs print into the same file, in any encoding. Progress bars' carriage returns end no line.
    text = content.decode(errors="replace")
    events, last_line = list(_events(text)), text.rstrip().count("\n") + 1
    start, stop = _only(events, START, last_line), _only(events, STOP, last_line)
    if events[0] is not start:
        raise Malformed("runs-backwards", f"this {events[0].key} comes before {START}", events[0].line)
    events = events[: events.index(stop) + 1]
    for earlier, later in pairwise(events):
        if later.time_ms < earlier.time_ms:
            message = f"time runs backwards: this {later.key} is dated before the {earlier.key} on line {earlier.line}"
            raise Malformed("runs-backwards", message, later.line)
    metadata = stop.record.get("metadata")
    status = str(metadata.get("status", "") if isinstance(metadata, dict) else "").casefold()
    if status not in ("success", "aborted"):
        raise Malformed("status", f'metadata.status must be "success" or "aborted", not {quoted(status)}', stop.line)
    if not (points := _points(spec, start, events[1:-1])):
        raise Malformed("missing-event", f"there is no {EVALUATION} before this {STOP}", stop.line)
    if status == "aborted":
        return TrainingRun(name, None, points, stop.line)
    if not spec.is_reached(best := spec.nearest([quality for _, quality in points])):
        message = f"the run is marked a success, but the target is {spec.goal}, and its best is {best}"
        raise Malformed("target-not-reached", message, stop.line)
    if not (seconds := float((stop.time_ms - start.time_ms) / 1000)):
        raise Malformed("no-time", "the run stops at the moment that it starts", stop.line)
    return TrainingRun(name, seconds, points)


def _points(spec: ReportedSpec, start: _Event, evaluations: list[_Event]) -> list[tuple[float, float]]:
    values = [_number(event.record, "value", event.line) for event in evaluations]
    # MLPerf logs an accuracy as a fraction. An error rate below 1 may well be a percentage.
    scale = 100 if spec.out_of == 100 and not spec.lower_is_better and all(value <= 1 for value in values) else 1
    return [
        (float((event.time_ms - start.time_ms) / 1000), spec.quality_at(scale * value, event.line))
        for event, value in zip(evaluations, values, strict=True)
    ]
