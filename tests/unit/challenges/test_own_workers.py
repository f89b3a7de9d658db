"""What a worker's token can do, and all that it cannot."""

import hashlib
import re
from importlib.metadata import EntryPoint
from types import SimpleNamespace
from uuid import uuid4

import httpx
import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from datajoust.client.worker_records import SOFTWARE_HEADER, ClaimRequest, software
from datajoust.models import MODELS
from datajoust.scoring.matching import Capabilities
from datajoust.scoring.work import Report, run
from datajoust_challenges.containers import logins
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.jobs import cores
from datajoust_challenges.jobs.claims import claim_next
from datajoust_challenges.jobs.models import Worker
from datajoust_challenges.jobs.workers import report_alive
from datajoust_challenges.own_workers import claims, tokens
from datajoust_challenges.own_workers.models import MachineTie, WorkerToken
from datajoust_challenges.submissions import scoring
from datajoust_challenges.submissions.models import Evaluation
from datajoust_challenges.teams.organizers import add_organizer, remove_organizer
from datajoust_worker.database import Database
from datajoust_worker.own.site import Site
from tests.support import editing, selection_folder
from tests.support.boards import published
from tests.support.closed_division import send, signed_in
from tests.support.images import closed_selection, saved_image
from tests.support.own_workers import ask_for_job, at, claim, own_worker, report, with_token
from tests.support.pages import form_on, stored_rows
from tests.support.racing import timed_digits
from tests.support.site import ago, change

WITH_ENGINE = {"engine": "Docker", "engine_memory_mb": 10**6, "processor": "Fast"}


@pytest.fixture
def lab(challenge):
    return own_worker(challenge)


@pytest.fixture
def other_board(board, tmp_path):
    return published(selection_folder(tmp_path / "other", classes=["a", "b"]))


def fresh(evaluation):
    return Evaluation.objects.get(pk=evaluation.pk)


def honest(evaluation):
    return run(*scoring.work_order(evaluation))


def test_a_score_from_an_own_worker_is_the_sites_and_names_its_worker(lab, submit, person, console):
    on_site, evaluation = submit("bob", score=True, repeat=True), submit("ada", repeat=True)
    lease, job = claim(lab)
    assert (job.id, job.order) == (evaluation.pk, scoring.work_order(evaluation)[0])
    assert report(lab, lease, honest(evaluation)).status_code == 200
    stored = [list(one.scores.order_by("split").values_list("value", "result")) for one in (on_site, evaluation)]
    assert stored[0] == stored[1] != []
    ada, address = signed_in(person("ada")), evaluation.submission.get_absolute_url()
    assert ("<dd>lab</dd>" in ada.get(address).text, ada.get(f"/api/v1{address[:-1]}").json()["worker"]) == (
        True,
        "lab",
    )
    assert "<dd>lab@one</dd>" in console.client.get(address).text


def test_a_token_gets_its_challenges_jobs_alone_and_a_site_wide_one_gets_any(lab, submit, other_board):
    theirs, ours = submit("ada", on=other_board), submit("ada")
    assert [job and job.id for _, job in (claim(lab), claim(lab))] == [ours.pk, None]
    assert claim(own_worker(None))[1].id == theirs.pk


def test_a_token_that_is_limited_to_queues_serves_no_other(submit):
    submit("ada")
    limited = own_worker(None, queues=["containers"])
    assert "not for scoring" in ask_for_job(limited)[1].json()["message"]
    assert claim(limited, queues=["containers"], capabilities=WITH_ENGINE)[1] is None


def test_it_reads_the_files_of_its_job_while_it_holds_the_lease_and_no_others(lab, submit, other_board, settings):
    settings.S3_PUBLIC_URL = "https://store.example"  # A link would outlast the lease.
    earlier, elsewhere = submit("bob", range(13), score=True), submit("ada", on=other_board, repeat=True)
    evaluation, (lease, job) = submit("ada", repeat=True), claim(lab)
    assert elsewhere.submission.sha256 == job.order.sha256

    def read(sha256, worker=lab, **headers):
        answer = worker.get(at(lease, f"/files/{sha256}"), headers={"Prefer": "signed-link"} | headers)
        return answer.status_code, answer.getvalue()

    for sha256 in (job.order.sha256, *job.order.track.files.values()):
        assert hashlib.sha256(read(sha256)[1]).hexdigest() == sha256
    assert read(sha256, Range="bytes=7-") == (206, read(sha256)[1][7:])
    hidden = set(other_board.version.hidden) - set(job.order.track.files.values())
    assert {read(one)[0] for one in (earlier.submission.sha256, earlier.breakdown.sha256, *hidden)} == {404}
    assert read(sha256, own_worker(other_board.round.challenge))[0] == 409
    report(lab, lease, Report(ending="rejected", problems=[{"rule": "made-up", "message": "It is not so."}]))
    assert (read(sha256)[0], fresh(evaluation).state, fresh(elsewhere).state) == (409, "rejected", "queued")
    assert honest(elsewhere).ending == "scored"


def test_a_late_or_repeated_report_changes_nothing(lab, submit):
    evaluation = submit("ada")
    late, made = claim(lab)[0], honest(evaluation)
    lab.delete("/api/v1/worker/instances/one")
    assert (fresh(evaluation).state, fresh(evaluation).attempts) == ("queued", 0)
    lease = claim(lab, instance="two")[0]
    for key, status in [(late, 409), (uuid4(), 409), (lease, 200), (lease, 409)]:
        before = stored_rows()
        assert (report(lab, key, made).status_code, stored_rows() != before) == (status, status == 200)


def test_a_claim_that_is_sent_again_gets_the_same_job(lab, submit):
    first, second = submit("ada"), submit("bob")
    lease = claim(lab)[0]
    assert (claim(lab, lease=lease)[1].id, fresh(first).attempts, fresh(second).state) == (first.pk, 1, "queued")


def test_no_job_is_kept_past_its_time_limit(lab, submit, settings):
    evaluation, (lease, _) = submit("ada"), claim(lab)
    assert lab.put(at(lease), {}, "application/json").status_code == 200
    change(evaluation, started_at=ago(seconds=settings.CELERY_TASK_TIME_LIMIT + 1))
    assert lab.put(at(lease), {}, "application/json").json()["code"] == "lease-lost"


def test_revoking_takes_effect_at_once_and_gives_the_job_back(lab, submit, challenge, olga):
    evaluation, (lease, job) = submit("ada"), claim(lab)
    assert tokens.remove(olga, challenge, "LAB") == 1
    assert (fresh(evaluation).state, fresh(evaluation).attempts, Worker.objects.count()) == ("queued", 0, 0)
    answers = [lab.get(at(lease, f"/files/{job.order.sha256}")), ask_for_job(lab)[1]]
    answers.append(report(lab, lease, honest(evaluation)))
    assert all(one.status_code == 401 and "was revoked" in one.text for one in answers)
    assert list(challenge.events.filter(subject="lab").values_list("action", flat=True).order_by("pk")) == [
        "worker-added",
        "worker-removed",
    ]


def test_a_token_ends_with_its_makers_role(challenge, olga, person):
    add_organizer(olga, challenge, person("otto"))
    hers, his = own_worker(challenge, "hers", olga), own_worker(challenge, "his", person("otto"))
    remove_organizer(olga, challenge, person("otto"))
    assert [one.get("/api/v1/worker").status_code for one in (hers, his)] == [200, 401]
    change(olga, is_active=False)
    assert hers.get("/api/v1/worker").status_code == 401


def test_a_token_ends_with_its_makers_password(challenge, olga, person):
    add_organizer(olga, challenge, person("otto"))
    hers, his = own_worker(challenge, "hers", olga), own_worker(challenge, "his", person("otto"))
    olga.set_password("a new one")
    olga.save()
    assert [one.get("/api/v1/worker").status_code for one in (hers, his)] == [401, 200]


def test_another_version_is_refused_with_the_command_that_mends_it(lab, submit):
    submit("ada")
    old = {SOFTWARE_HEADER: '"datajoust==0.0.1"'}
    answer = lab.post("/api/v1/worker/claims", {"of": "another form"}, "application/json", headers=old)
    assert (answer.status_code, f"python -m pip install {software()}" in answer.json()["message"]) == (409, True)
    assert claim(lab, capabilities={"version": "0.0.1"})[1] is None


def test_a_worker_counts_for_no_other_challenge(submit, other_board, console, client):
    waiting, theirs = submit("ada"), own_worker(other_board.round.challenge, "theirs")
    claim(theirs, queues=["scoring", "generation.painter", "odd"], capabilities=WITH_ENGINE)
    assert (bool(waiting.why_unserved()), Worker.serves("generation.painter")) == (True, False)
    assert Worker.objects.get().pools == {"odd,scoring,scoring.long": 1}
    assert client.get("/readyz").json()["checks"]["workers"] == "none serves scoring"
    assert not [route for route in ("console", "console-workers") if "theirs" in console(route).text]


def test_a_worker_cannot_sign_off_another(lab, submit, other_board):
    evaluation = submit("ada")
    claim(lab)
    own_worker(other_board.round.challenge).delete("/api/v1/worker/instances/one")
    assert (fresh(evaluation).state, Worker.objects.count()) == ("running", 1)


def test_only_so_many_workers_run_for_one_challenge(lab, monkeypatch):
    monkeypatch.setattr(claims, "MAX_RUNNING", 2)
    assert [ask_for_job(lab, instance=name)[1].status_code for name in "abca"] == [200, 200, 409, 200]
    Worker.objects.update(seen_at=ago(hours=1))
    assert ask_for_job(lab, instance="c")[1].status_code == 200


def test_only_a_site_wide_worker_reserves_cores(lab, submit):
    for worker, reserved in ((lab, set()), (own_worker(None), {1})):
        submit("ada")
        worker.put(at(claim(worker)[0], "/cores"), {"machine": "ab", "cores": [1]}, "application/json")
        assert cores.reserved("ab") == reserved


def test_one_idle_worker_is_woken_for_each_job_that_it_could_take(submit, challenge, other_board):
    def wanting(challenge_id, queue="scoring"):
        return claims._Wanted(challenge_id, [queue], Capabilities())

    idle = {"elsewhere": wanting(other_board.round.challenge_id), "containers": wanting(None, "containers")}
    idle |= {"first": wanting(challenge.pk), "second": wanting(None), "third": wanting(challenge.pk)}
    change(submit("cy"), not_before=ago(hours=-1))
    assert list(claims._with_a_job(idle)) == []
    submit("ada"), submit("bob")
    assert list(claims._with_a_job(idle)) == ["first", "second"]


@pytest.fixture
def on_a_gpu(folder, challenge, monkeypatch):
    entry = EntryPoint("stepwise", "tests.support.stepwise:Stepwise", "datajoust.models")
    monkeypatch.setitem(MODELS._entries, "stepwise", entry)
    with editing(folder) as document:
        document["tracks"][0] |= {"model": {"name": "stepwise", "parameters": {"device": "gpu"}}, "seeds": [0]}
    publish_folder(folder)


def test_a_worker_that_exits_when_idle_waits_out_the_pause_of_its_gpu(on_a_gpu, lab, submit, monkeypatch):
    first, second, has = submit("ada"), submit("bob"), {"gpus": [{"id": "GPU-a"}]}

    def request(method, path, content, **_):
        return httpx.Response(200, content=lab.post(f"/api/v1{path}", content, "application/json").content)

    def next_request():
        return ClaimRequest(instance="one", lease=uuid4(), queues=["scoring"], capabilities=has)

    connection = SimpleNamespace(request=request, parsed=lambda kind, answer: kind.model_validate_json(answer.content))
    site = Site(connection, next_request, None, 0)
    lease = site.claim()
    assert (lease.job_id, site.claim()) == (first.pk, None)  # A GPU that is in use is not waited for.
    report(lab, lease.token, Report(ending="failed", is_final=True))
    monkeypatch.setattr("time.sleep", lambda _: change(first, finished_at=ago(minutes=1)))
    assert site.claim().job_id == second.pk


def test_the_console_tells_of_a_baseline_that_only_own_workers_are_there_for(on_a_gpu, lab, console):
    claim(lab, capabilities={"gpus": [{"id": "GPU-a"}]})
    report_alive("site", {"scoring": 1})
    page = console("console-workers").text
    assert ("A baseline of main waits" in page, "Submissions to main wait" in page) == (True, False)
    report_alive("site", {"scoring.chores": 1})
    assert "A baseline" not in console("console").text


def test_progress_that_a_page_or_a_client_could_not_show_is_refused(on_a_gpu, lab, submit):
    submit("ada")
    lease, fit = claim(lab, capabilities={"gpus": [{"id": "GPU-a"}]})[0], {"name": "a", "step": 0, "steps": 9}
    told = [
        {"fits": [fit | {"losses": [[1, 0.5]]}] * count, "step": 0, "steps": steps, "seconds_left": 5}
        for count, steps in [(1, 0), (9, 81), (8, 72)]
    ]
    assert [lab.put(at(lease), {"progress": one}, "application/json").status_code for one in told] == [422, 422, 200]


def test_a_training_needs_what_it_declares_and_keeps_only_its_own_checkpoints(on_a_gpu, lab, submit):
    evaluation, has = submit("ada"), {"gpus": [{"id": "GPU-a"}]}
    assert (claim(lab)[1], claim(lab, capabilities=has, short_only=True)[1]) == (None, None)
    lease, job = claim(lab, capabilities=has)
    assert (job.id, job.has_room_beside, job.order.gpus) == (evaluation.pk, True, ["GPU-a"])

    def keep(fit, content, sha256=""):
        address = at(lease, f"/checkpoints/{fit}?sha256={sha256 or hashlib.sha256(content).hexdigest()}")
        return lab.put(address, content).status_code

    assert keep("a", b"cut sh", "0" * 64) == 422
    assert [keep(fit, fit.encode()) for fit in "abcdea"] == [200, 200, 200, 200, 422, 200]
    lab.delete("/api/v1/worker/instances/one")
    lease, job = claim(lab, capabilities=has)
    assert lab.get(at(lease, f"/files/{job.order.checkpoints['b']}")).getvalue() == b"b"


@pytest.fixture
def container(db, sent, tmp_path, person):
    published(closed_selection(tmp_path / "pets"))
    return send(signed_in(person("ada")), saved_image("true"))


def test_a_container_goes_to_a_worker_with_an_engine_which_cannot_show_a_hidden_log(container):
    lab = own_worker(container.submission.challenge)
    assert claim(lab)[1] is None
    lease = claim(lab, capabilities=WITH_ENGINE)[0]

    def tell(**changes):
        progress = {"task": "unseen", "is_practice": False, "log": "secret", "problems": "", "usage": ""} | changes
        return lab.put(at(lease), {"progress": progress}, "application/json").status_code

    wrong = [{"is_practice": True}, {"task": "another"}, {"log": "\0"}, {"usage": "x" * 10**6}]
    assert ({tell(**one) for one in wrong}, container.runs.count()) == ({422}, 0)
    assert (tell(), container.runs.get().log, fresh(container).stage) == (200, "secret", "hidden")


def test_a_registry_login_goes_only_with_its_owners_reference_to_that_registry(container, person, settings):
    settings.REGISTRIES, sent = ["one.example", "two.example"], container.submission
    for name, registry in [("ada", "one.example"), ("ada", "two.example"), ("bob", "one.example")]:
        logins.save(person(name).pk, sent.challenge.pk, registry, name, f"secret of {name} at {registry}")
    lab = own_worker(sent.challenge)
    lease, job = claim(lab, capabilities=WITH_ENGINE)
    assert job.order.container.login is None
    change(sent, container={"kind": "reference"}, file_name="one.example/ada/method")
    answer = ask_for_job(lab, capabilities=WITH_ENGINE, lease=lease)[1]
    assert re.findall('secret of [^"]+', answer.text) == ["secret of ada at one.example"]


def test_a_timed_track_stays_on_the_class_of_machine_that_ran_it_first(db, sent, tmp_path, person, monkeypatch):
    challenge = published(timed_digits(tmp_path / "pets", "inference")).round.challenge
    first, second = (send(signed_in(person(name)), b"print()", "main.py") for name in ("ada", "bob"))
    lab, slow = own_worker(challenge), WITH_ENGINE | {"processor": "Slow"}
    assert claim(lab, capabilities=WITH_ENGINE)[1].id == first.pk
    lab.delete("/api/v1/worker/instances/one")
    # Neither an own worker of another class gets a job, nor one of the site's.
    assert claim(lab, capabilities=slow)[1] is None
    report_alive("site", {"containers": 1}, has := Capabilities(**slow))
    monkeypatch.setenv("DATAJOUST_WORKER_NAME", "site")
    monkeypatch.setattr("datajoust_worker.database.this_machine", lambda **_: has)
    assert Database(Evaluation, second.pk, "containers").claim() is None
    assert claim_next(Evaluation, "containers", lambda _: has) is None
    assert {(one.state, one.attempts) for one in map(fresh, (first, second))} == {("queued", 0)}
    assert "No worker with the hardware Fast" in fresh(second).why_unserved()
    challenge.organizers.add(person("olga"))
    page = signed_in(person("olga")).get("/challenges/pets/console/workers/")
    assert "wait. No worker with the hardware Fast" in page.text
    form_on(page, "Untie").send("Untie")
    assert (claim(lab, capabilities=slow)[1].id, MachineTie.objects.get().machine_class) == (first.pk, "Slow")


def test_the_console_adds_lists_and_revokes(console, submit):
    evaluation, page = submit("ada"), console("console-workers")
    assert "Submissions to main wait. No worker is running" in page.text
    adding = form_on(page, "Add the worker")
    shown = [re.search(r"TOKEN=(\S+)", adding.send("Add the worker", name="Lab").text)[1] for _ in range(2)]
    assert (len(set(shown)), shown[0] in console("console-workers").text + str(stored_rows())) == (1, False)
    claim(
        with_token(shown[0]), instance="node-7", capabilities={"cores": 64, "gpus": [{"id": "GPU-1", "name": "H100"}]}
    )
    page = console("console-workers")
    for text in ("node-7", "Busy", f"Submission&nbsp;{evaluation.submission_id}", "64 cores", "H100"):
        assert text in page.text
    assert not re.search("GPU-1|Submissions to main wait", page.text)
    Worker.objects.update(seen_at=ago(minutes=5))
    assert "Lost" in console("console-workers").text
    assert "1 job went back" in form_on(page, "Revoke").send("Revoke").text
    assert "has been used before" in adding.send("Add the worker", name="Lab").text


def test_the_operator_makes_site_wide_tokens(db, capsys, monkeypatch):
    def is_let_in(secret):
        return with_token(secret).get("/api/v1/worker").status_code == 200

    call_command("workers", "add", "cluster")
    assert is_let_in(capsys.readouterr().out.strip())
    for secret in ("a" * 32, "a" * 32, "b" * 32, "a" * 32):  # as at each start of Compose
        monkeypatch.setenv("DATAJOUST_WORKER_TOKEN", secret)
        call_command("workers", "add", "compose", "--from-environment")
    assert (is_let_in("a" * 32), is_let_in("b" * 32), "was revoked" in capsys.readouterr().err) == (False, True, True)
    call_command("workers", "remove", "compose")
    call_command("workers", "list")
    assert (capsys.readouterr().out.splitlines()[1:], WorkerToken.valid(None).count()) == (["cluster: not running"], 1)
    monkeypatch.setenv("DATAJOUST_WORKER_TOKEN", "short")
    with pytest.raises(CommandError, match="32 characters"):
        call_command("workers", "add", "compose", "--from-environment")


def test_a_large_body_is_not_read_for_a_stranger(db):
    answer = Client().put(at(uuid4(), f"/checkpoints/a?sha256={'a' * 64}"), b"x", CONTENT_LENGTH=str(2**30))
    assert answer.status_code == 401
