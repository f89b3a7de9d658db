from types import SimpleNamespace

import pytest

from datajoust.client import connection


@pytest.mark.parametrize(("state", "count"), [("queued", 1), ("running", 0)])
def test_a_job_that_no_worker_begins_says_so_once(monkeypatch, caplog, state, count):
    monkeypatch.setattr(connection, "UNSTARTED_SECONDS", -1)
    states = iter([state, state, "done"])
    assert connection.finished(lambda: SimpleNamespace(state=next(states))).state == "done"
    assert caplog.text.count("No worker of the site has begun") == count
