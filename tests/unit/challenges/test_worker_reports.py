"""A report that is malformed or oversized changes nothing, and one that is taken breaks no page."""

import json
import os
import random
from copy import deepcopy
from functools import reduce
from operator import getitem

import pytest
from django.db import transaction

from datajoust.scoring import report_checks
from datajoust.scoring.work import run
from datajoust_challenges.submissions import scoring
from tests.support import add_subgroups, selection_folder
from tests.support.closed_division import signed_in
from tests.support.own_workers import at, claim, own_worker, report
from tests.support.pages import stored_rows

pytestmark = pytest.mark.any_database
AXIS = {"title": "Axis", "decimals": 2, "scale": "log"}
SERIES = {"title": "Series", "points": [[0, 1], [2, 300]], "labels": ["a", "b"], "joined": "steps"}
EVERY_DETAIL = {
    "table": {"kind": "table", "columns": [{"name": "a", "title": "A", "decimals": 1}], "rows": [{"a": 1}]},
    "matrix": {"kind": "matrix", "labels": ["a", "b"], "counts": [[1, 2], [3, 4]]},
    "curve": {"kind": "curve", "step_title": "x", "value_title": "y", "start": 0, "values": [1, 2], "reached_at": 1},
    "plot": {"kind": "plot", "x": AXIS, "y": AXIS, "series": [SERIES]},
    "bars": {
        "kind": "bars",
        "label_title": "x",
        "labels": ["a"],
        "series": [{"title": "", "fractions": [1], "texts": [""]}],
    },
}
USAGE = {"wall_seconds": 1, "cpu_seconds": 1, "peak_memory_mb": 1, "cost_usd": 0.5}
ODD = [None, True, 0, -1, 0.5, 1e-99, 5e-324, 1e17, -1e17, 1e300, 10**30, float("nan"), [], {}, [[]], [1], {"a": {}}]
ODD += ["", "time", "private", "\0", "\ud800", "<script>alert(1)</script>", "x" * 6000]
PUBLIC, TASK = ("results", "public"), ("results", "public", "tasks", "first")


@pytest.fixture
def folder(tmp_path):
    return add_subgroups(selection_folder(tmp_path / "pets"))


@pytest.fixture
def held(challenge, submit):
    """A job under a lease, beside one that is scored. Both have a report with every kind of detail."""
    lab = own_worker(challenge)
    for name in ("bob", "ada"):
        evaluation, (lease, _) = submit(name), claim(lab)
        document = json.loads(run(*scoring.work_order(evaluation)).model_dump_json())
        details = json.loads(json.dumps({key: one | {"title": key} for key, one in EVERY_DETAIL.items()}))
        document["results"]["public"] |= {"details": details, "usage": dict(USAGE)}
        if name == "bob":
            assert report(lab, lease, json.dumps(document)).status_code == 200
    return lab, lease, evaluation, document


def with_value(document, path, value):
    """A value of `...` leaves it out."""
    changed = deepcopy(document)
    holder = reduce(getitem, path[:-1], changed)
    if value is ...:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return json.dumps(changed)


def paths_in(value, path=()):
    parts = value.items() if isinstance(value, dict) else enumerate(value[:2]) if isinstance(value, list) else ()
    for key, part in parts:
        yield (*path, key)
        yield from paths_in(part, (*path, key))


def test_each_fault_is_named_and_changes_nothing(held):
    lab, lease, evaluation, document = held
    faults = {
        "Invalid JSON": json.dumps(document)[:-500],
        "more than 6,000,000 values": "[" + "0," * report_checks.MAX_VALUES + "0]",
        "results just if it is scored": with_value(document, ["ending"], "failed"),
        "problems just if it is rejected": '{"ending": "rejected"}',
        "the splits private, public": with_value(document, ["results", "private"], ...),
        "another submission": with_value(document, [*PUBLIC, "submission_sha256"], "0" * 64),
        "another track version": with_value(document, [*PUBLIC, "track_version"], "0" * 64),
        "the tasks first": with_value(document, TASK, ...),
        "not from 0 to 1": with_value(document, [*PUBLIC, "score"], 1.5),
        "finite number": with_value(document, [*PUBLIC, "score"], float("nan")),
        "1,000 resamples": with_value(document, [*PUBLIC, "resamples", 0], ...),
        "lacks one of its metrics": with_value(document, [*TASK, "metrics"], {}),
        "a pick is out of range": with_value(document, [*TASK, "choices", 0], -1),
        "shares no credit": with_value(document, [*TASK, "found"], {"p1": 99}),
        "a cost is negative": with_value(document, [*PUBLIC, "usage", "cost_usd"], -1),
        "holds a NUL": with_value(document, [*PUBLIC, "notes"], ["\0"]),
        "too large to show": with_value(document, [*PUBLIC, "notes"], ["x" * 4000] * 600),
        "bars cannot be drawn": with_value(document, [*PUBLIC, "details", "bars", "labels"], ["a", "b"]),
        "table cannot be drawn": with_value(document, [*PUBLIC, "details", "table", "columns", 0, "decimals"], 10**9),
    }
    before = stored_rows()
    for message, content in faults.items():
        answer = report(lab, lease, content)
        assert (answer.status_code, message in answer.json()["message"]) == (422, True), answer.text
    oversized = lab.post(at(lease, "/report"), b"{}", "text/plain", CONTENT_LENGTH=str(2 * report_checks.MAX_BYTES))
    assert (oversized.status_code, stored_rows()) == (413, before)
    assert report(lab, lease, json.dumps(document)).status_code == 200
    assert evaluation.scores.count() == 3


@pytest.mark.parametrize("count", [40, pytest.param(400, marks=pytest.mark.slow)])
def test_no_report_that_is_taken_breaks_a_page(held, board, olga, count):
    lab, lease, evaluation, document = held
    rng, taken = random.Random(int(os.environ.get("TEST_SEED", 1))), 0
    own, other = evaluation.submission.get_absolute_url(), evaluation.submission_id - 1
    addresses = [own, f"{own}compare/?with={other}", f"/api/v1{own[:-1]}", f"/api/v1{own}comparison/{other}"]
    addresses += [board.get_absolute_url(), f"{board.get_absolute_url()}pictures/"]
    organizer, paths = signed_in(olga), list(paths_in(document["results"]["public"], PUBLIC))
    for path, value in ((rng.choice(paths), rng.choice([..., *ODD])) for _ in range(count)):
        with transaction.atomic():
            status = report(lab, lease, with_value(document, path, value)).status_code
            assert status in (200, 422), (path, value)
            taken += status == 200
            for page in map(organizer.get, addresses if status == 200 else []):
                is_inert = "json" in page["Content-Type"] or "<script>alert" not in page.text
                assert (page.status_code, is_inert) == (200, True), (path, value, page.request["PATH_INFO"])
            transaction.set_rollback(True)
    assert count / 10 < taken < count
