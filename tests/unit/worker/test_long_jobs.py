"""A training goes to a worker that can do it, shows how far it is, and outlasts that worker."""

import io
import itertools
import os
from dataclasses import replace
from importlib.metadata import EntryPoint

import numpy as np
import pytest
from PIL import Image, ImageFile

import datajoust
from datajoust.benchmarks.creation.copies import CopyFinder
from datajoust.benchmarks.creation.recipe import CreationRecipe
from datajoust.benchmarks.selection import Selection
from datajoust.cli.online import _Watcher
from datajoust.client.records import SubmissionInfo
from datajoust.data.media.images import encode_png, read_image
from datajoust.data.submission import Submission
from datajoust.models import MODELS
from datajoust.models.context import Context, Needs
from datajoust.scoring import progress
from datajoust.scoring.matching import Capabilities, Gpu, JobNeeds
from datajoust_challenges.api.models import Token
from datajoust_challenges.base import blobs
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.jobs import policy, workers
from datajoust_challenges.jobs.claims import claim_next
from datajoust_challenges.jobs.leases import HANDLERS
from datajoust_challenges.jobs.sweeper import sweep
from datajoust_challenges.submissions import scoring, visibility
from datajoust_challenges.submissions.models import BaselineRun, Checkpoint, Evaluation
from datajoust_challenges.submissions.services import decisions
from datajoust_challenges.submissions.sources import allowance
from datajoust_challenges.submissions.trainings import checkpoint_folder, discard_checkpoints
from datajoust_challenges.teams.viewer import Viewer
from datajoust_worker import database
from tests.support import editing, id_list, selection_folder, stepwise, written
from tests.support.images import closed_selection
from tests.support.site import ago, change, worked

LONG, VISIBLE = policy.LONG_QUEUE, "CUDA_VISIBLE_DEVICES"
TWO_GPUS = Capabilities(memory_mb=64_000, gpus=(Gpu(id="GPU-a"), Gpu(id="GPU-b")), engine="Docker")


class Killed(BaseException):
    """Nothing catches it, so the worker reports nothing."""


def with_stepwise(folder, **parameters):
    with editing(folder) as document:
        document["rounds"][0]["quota"] = {"per_day": 20, "running": 20}
        document["tracks"][0] |= {"model": {"name": "stepwise", "parameters": parameters}, "seeds": [0, 1]}
    return folder


@pytest.fixture
def parameters():
    return {}


@pytest.fixture
def folder(tmp_path, monkeypatch, parameters):
    entry = EntryPoint("stepwise", "tests.support.stepwise:Stepwise", "datajoust.models")
    monkeypatch.setitem(MODELS._entries, "stepwise", entry)
    return with_stepwise(selection_folder(tmp_path / "pets"), **parameters)


@pytest.fixture
def at_steps(monkeypatch):
    """Runs functions after the steps that an attempt counts to, and lists the steps that were taken."""
    monkeypatch.setattr(progress, "_TELLING_SECONDS", 0)

    def arrange(actions):
        taken = []

        def after_step(step, _):
            taken.append(step.step)
            actions.get(len(taken), lambda: None)()

        monkeypatch.setattr(stepwise, "after_step", after_step)
        return taken

    return arrange


@pytest.fixture
def ada(client, person):
    client.force_login(person("ada"))
    return client


@pytest.fixture
def told(ada, person):
    """What the API tells the team."""
    headers = {"Authorization": f"Bearer {Token.issue(person('ada'), 'test')}"}
    return lambda job: SubmissionInfo(**ada.get(f"/api/v1/submissions/{job.submission_id}", headers=headers).json())


def page_of(client, evaluation):
    return " ".join(client.get(evaluation.submission.get_absolute_url()).text.split())


def kill():
    raise Killed


def lose_worker(evaluation):
    with pytest.raises(Killed):
        worked(evaluation)
    change(evaluation, due_at=ago(seconds=1))
    sweep()


def taken_by(has, name="box"):
    claim = claim_next(Evaluation, LONG, lambda _: has, worker=name)
    return claim and Evaluation.objects.get(pk=claim.lease.job_id)


def checkpoint_files(evaluation):
    return set(blobs.store.names(checkpoint_folder(evaluation.pk)))


def left_today(evaluation):
    return allowance(evaluation.submission.team, evaluation.submission.board, evaluation.created_at).today


def test_a_training_and_its_baselines_have_their_own_queue_and_a_time_limit_that_follows_the_track(submit, settings):
    evaluation, limit = submit("ada"), settings.CELERY_TASK_TIME_LIMIT + 3 * 2 * 1000
    assert (evaluation.queue, evaluation.time_limit) == (LONG, limit)
    assert set(BaselineRun.objects.values_list("queue", "time_limit")) == {(LONG, limit)}
    scored = worked(BaselineRun.objects.get(name="random")).submission.evaluations.get()
    assert (scored.queue, scored.needs) == (LONG, evaluation.needs)


@pytest.mark.parametrize("parameters", [{"device": "gpu", "memory_mb": 32_000}])
def test_a_job_that_no_worker_can_take_says_so_and_is_left_alone(submit, ada, told, console, sent, capsys):
    workers.report_alive("small", {LONG: 1}, Capabilities(memory_mb=8000))
    evaluation = change(worked(submit("ada")), due_at=ago(minutes=9), not_before=ago(minutes=9))
    BaselineRun.objects.all().delete()
    reason = "No worker with 1 GPU and 32,000 MB of memory is running for this track now."
    assert (evaluation.state, evaluation.attempts) == ("queued", 0)
    assert (told(evaluation).has_worker, told(evaluation).why_no_worker) == (False, reason)
    _Watcher()(told(evaluation))
    pages = [page_of(ada, evaluation), ada.get("/challenges/pets/submit/").text, console("console").text]
    assert all(reason in text for text in [*pages, " ".join(capsys.readouterr().err.split())])
    sweep()
    assert (sent, workers.is_stalled("small", [LONG])) == ([], False)

    workers.report_alive("large", {LONG: 1}, TWO_GPUS)
    sweep()
    assert (sent, told(evaluation).has_worker) == ([(evaluation.task_name, evaluation.pk)], True)
    assert "No worker" not in page_of(ada, evaluation) + console("console").text


@pytest.mark.parametrize("parameters", [{"device": "gpu"}])
def test_only_a_baseline_that_trains_needs_a_gpu_and_it_sees_only_that(db, folder, sent, monkeypatch):
    plain, seen = Selection.baselines, {}
    monkeypatch.setattr(Selection, "baselines", lambda *given: replace(plain(*given), train_model=["medoids"]))
    monkeypatch.setitem(HANDLERS, BaselineRun, lambda lease: seen.update({lease.job_id: os.environ[VISIBLE]}))
    monkeypatch.setattr(database, "this_machine", lambda **_: TWO_GPUS)
    publish_folder(folder)
    runs = [worked(BaselineRun.objects.get(name=name)) for name in ("random", "medoids")]
    assert [seen[run.pk] for run in runs] == ["", "GPU-a"]


def test_a_worker_for_another_challenge_does_not_count(submit, tmp_path):
    other = publish_folder(selection_folder(tmp_path / "other")).challenge
    evaluation = submit("ada")
    workers.report_alive("theirs", {LONG: 1}, is_own=True, challenge=other)
    assert evaluation.why_unserved() == "No worker is running for this track now."
    workers.report_alive("ours", {LONG: 1}, is_own=True, challenge=evaluation.submission.challenge)
    assert evaluation.why_unserved() == ""


@pytest.mark.parametrize(
    "needs", [{"gpus": 3}, {"memory_mb": 64_001}, {"packages": ["torch"]}, {"engine": True, "memory_mb": 1}], ids=str
)
def test_a_job_that_a_worker_cannot_do_holds_up_none_that_it_can(submit, needs):
    first, second = change(submit("ada"), needs=JobNeeds(**needs).as_text()), submit("bob")
    assert taken_by(TWO_GPUS.model_copy(update={"version": "0.0.1"})) is None
    assert (taken_by(TWO_GPUS), taken_by(TWO_GPUS), change(first).attempts) == (second, None, 0)


@pytest.mark.parametrize("parameters", [{"device": "gpu"}])
def test_two_jobs_never_share_a_gpu_unless_it_is_listed_twice(submit, person):
    jobs = [submit(name) for name in ("ada", "bob", "cy", "dee")]
    change(jobs[1], needs=JobNeeds(gpus=1, engine=True).as_text())
    # Two workers on one machine
    assert [taken_by(TWO_GPUS, name).gpus for name in ("one", "two")] == ["GPU-a", "GPU-b"]
    assert scoring.work_order(change(jobs[1]))[0].gpus == ["GPU-b"]
    assert taken_by(TWO_GPUS) is None
    decisions.cancel(person("bob"), jobs[1].submission)
    assert taken_by(TWO_GPUS) is None  # Its worker may not have noticed yet.
    change(jobs[1], finished_at=ago(minutes=1))
    assert (taken_by(TWO_GPUS).gpus, taken_by(TWO_GPUS)) == ("GPU-b", None)
    assert taken_by(Capabilities(gpus=(Gpu(id="GPU-a"),) * 2)).gpus == "GPU-a"


def test_no_message_is_sent_again_while_every_process_is_busy(submit, sent):
    workers.report_alive("box", {LONG: 1})
    BaselineRun.objects.all().delete()
    running, waiting = submit("ada"), change(submit("bob"), due_at=ago(seconds=1))
    assert taken_by(Capabilities()) == running
    sweep()
    assert sent == []
    change(running, state="scored")
    sweep()
    assert sent == [(waiting.task_name, waiting.pk)]


def test_a_long_baseline_is_sent_again_to_a_worker_that_does_only_chores(submit, sent):
    workers.report_alive("box", {policy.CHORES: 1})
    change(submit("ada"), due_at=ago(seconds=1))
    BaselineRun.objects.update(due_at=ago(seconds=1))
    sweep()
    assert {task for task, _ in sent} == {BaselineRun.task_name}


def test_a_network_may_state_its_needs():
    stated = MODELS.get("convnet")(preset="small", memory_mb=8000, fit_seconds=1200)
    assert stated.needs == Needs("gpu", 8000, 1200)


def test_the_team_sees_the_step_the_loss_and_the_time_left(submit, ada, told, at_steps, monkeypatch, capsys):
    evaluation, seen, clock = submit("ada"), [], itertools.count(1, 2)
    monkeypatch.setattr(progress, "monotonic", lambda: next(clock))
    at_steps({130: lambda: seen.extend([page_of(ada, evaluation), told(evaluation)])})
    assert worked(evaluation).state == "scored"
    page, info = seen
    assert "Step 130 of 200, with about 2 min left." in page
    assert ("<title>Fit 2</title>" in page, "Cancel it" in page) == (True, True)
    assert (info.training.seconds_left, [len(points) for points in info.training.losses]) == (140, [50, 15])
    assert info.training.losses[0][0][1] > info.training.losses[0][-1][1]
    _Watcher()(info)
    assert "is training: step 130 of 200, loss 0." in capsys.readouterr().err
    assert "Step 200 of 200." in page_of(ada, evaluation)


def test_a_job_outlasts_any_number_of_workers_and_gets_the_same_score(submit, folder, told, at_steps):
    evaluation, undisturbed = submit("ada"), worked(submit("bob"))
    for name in checkpoint_files(evaluation):  # Another test's evaluation had the same number.
        blobs.store.delete(name)
    for first_step in (1, 41, 81, 21):
        taken = at_steps({45: kill})
        lose_worker(evaluation)
        assert taken[0] == first_step
    assert len(checkpoint_files(evaluation)) == 2
    taken = at_steps({})
    assert (worked(evaluation).state, taken) == ("scored", list(range(61, 101)))
    offline = datajoust.load(folder).track().evaluate(Submission("entry.csv", id_list(range(12))))
    assert told(evaluation).score == pytest.approx(offline.score, abs=1e-12)
    assert evaluation.training.data["fits"] == undisturbed.training.data["fits"]
    discard_checkpoints()
    assert (Checkpoint.objects.count(), checkpoint_files(evaluation)) == (0, set())


def test_a_job_that_gets_no_further_is_given_up(submit, at_steps):
    evaluation = submit("ada")
    for steps in (25, 5, 5):
        at_steps({steps: kill})
        lose_worker(evaluation)
    assert (change(evaluation).state, left_today(evaluation)) == ("failed", 20)
    assert "ran out of time or memory" in evaluation.last_failure


def test_cancelling_stops_the_training_and_costs_a_submission(submit, ada, at_steps):
    evaluation = submit("ada")
    taken = at_steps({30: lambda: ada.post(f"{evaluation.submission.get_absolute_url()}cancel/")})
    assert (worked(evaluation).state, len(taken), left_today(evaluation)) == ("cancelled", 30, 19)
    evaluation.submission.delete()
    discard_checkpoints()
    assert checkpoint_files(evaluation) == set()


def test_a_rejection_after_training_began_costs_a_submission(submit, ada, at_steps):
    at_steps({30: stepwise.diverge})
    evaluation = submit("ada", score=True)
    assert (evaluation.state, left_today(evaluation)) == ("rejected", 19)
    assert "it counts against any quota" in page_of(ada, evaluation)
    assert (submit("ada", [0, 999]).state, left_today(evaluation)) == ("rejected", 19)


@pytest.mark.parametrize(
    "error", [MemoryError(), RuntimeError("CUDA out of memory. Tried to allocate 2 GiB")], ids=repr
)
def test_running_out_of_memory_is_our_failure(submit, ada, console, monkeypatch, error):
    def exhaust(*_):
        raise error

    monkeypatch.setattr(stepwise, "after_step", exhaust)
    evaluation = submit("ada")
    for _ in range(policy.MAX_ATTEMPTS):
        worked(change(evaluation, not_before=ago(seconds=1)))
    assert (evaluation.state, left_today(evaluation)) == ("failed", 20)
    assert "The fault is ours" in page_of(ada, evaluation)
    assert "The worker ran out of memory." in console("console").text


def test_a_lack_of_memory_does_not_pass_for_a_damaged_image(monkeypatch):
    _, content = encode_png(Image.new("L", (4, 4)))
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda _: bytes(2**60))
    with pytest.raises(MemoryError):
        read_image(io.BytesIO(content))


def test_a_store_that_is_down_does_not_end_a_training(submit, at_steps, monkeypatch):
    evaluation = submit("ada")
    with monkeypatch.context() as outage:
        at_steps({1: lambda: outage.setattr(blobs, "store_stream", lambda *_: 1 / 0), 150: outage.undo})
        assert (worked(evaluation).state, evaluation.attempts) == ("scored", 1)


def test_the_loss_on_a_hidden_task_is_for_organizers_alone(db, folder, sent, tmp_path, ada, person):
    challenge = publish_folder(with_stepwise(closed_selection(tmp_path / "closed"))).challenge
    challenge.organizers.add(person("olga"))
    run = worked(BaselineRun.objects.get(board__round__challenge=challenge, name="random"))
    evaluation = worked(run.submission.evaluations.get())
    assert visibility.training(Viewer(person("olga"), challenge), evaluation).step == 400
    assert visibility.may_open(viewer := Viewer(person("ada"), challenge), evaluation.submission)
    assert visibility.training(viewer, evaluation) is None


def test_a_fit_without_the_copies_of_hidden_rows_goes_untold(folder, tmp_path, monkeypatch):
    def one_private_copy(finder, split):
        return np.array([0] if split == "private" else [], int), None

    with editing(made := written(CreationRecipe().write_example, tmp_path / "made")) as document:
        document["tracks"][0]["model"] = "stepwise"
    track, seen, steps = datajoust.load(made).track(), [], []
    monkeypatch.setattr(CopyFinder, "find", one_private_copy)
    monkeypatch.setattr(stepwise, "after_step", lambda step, _: steps.append(step))
    watched = track.with_context(Context(report=progress.Follower(2, seen.append)))
    watched.evaluate_splits(track.baseline("random"), ["dev", "private"])
    assert len({step.fit for step in steps}) == 2
    assert {fit.name for one in seen for fit in one.fits} == {steps[0].fit}
