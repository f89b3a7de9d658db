"""The organizers' page: progress, agreement, raters, and what waits for their decision."""

from collections import Counter
from typing import Any, cast

from django import forms
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse

from datajoust.benchmarks.prompting.scoring import krippendorff_alpha
from datajoust_challenges.base.edit_forms import refreshed
from datajoust_challenges.base.web import page_of, report
from datajoust_challenges.console.pages import Console, console_view
from datajoust_challenges.hosting.forms import EditForm
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.hosting.services import find_person
from datajoust_challenges.jobs.models import UNFINISHED, State, Worker
from datajoust_challenges.prompting import access, attempts, decisions, ratings
from datajoust_challenges.prompting.models import Assessment, Output, Pair
from datajoust_challenges.prompting.scores import Tally
from datajoust_challenges.prompting.views.boards import board_view, prompting_boards
from datajoust_challenges.teams.context import WRITE, back
from datajoust_challenges.teams.viewer import Viewer

PAGE_SIZE = 20
_QUESTIONS = ("prompt", "output")


class RulingForm(EditForm):
    step = forms.ChoiceField(
        label="Ruling",
        choices={"confirmed": "Confirm", "dismissed": "Dismiss", "undo": "Take the ruling back"},
        widget=forms.RadioSelect,
    )
    reason = forms.CharField(label="Reason, which the team sees", max_length=2000, required=False)

    def __init__(self, data: Any, viewer: Viewer, output: Output) -> None:
        ruled = Pair.objects.filter(output=output).exclude(ruling="").values_list("ruling", "ruling_reason")
        super().__init__(data, viewer.challenge, lambda: {"The ruling": ": ".join(ruled.first() or [])})


@console_view("prompting:ruling")
def choose_board(console: Console) -> HttpResponseBase:
    if not (boards := prompting_boards(console.viewer)):
        raise Http404
    return redirect("prompting:console", *boards[0].url_arguments)


def keys_by_state(board: Board, tally: Tally) -> dict[str, list[str]]:
    """The keys of outputs, by what has become of them."""
    lists: dict[str, list[str]] = {name: [] for name in ("unresolved", "reported", "waiting", "confirmed", "dismissed")}
    reported = Output.objects.filter(attempt__board=board, state=Output.State.QUARANTINED)
    lists["reported"] += reported.values_list("key", flat=True)
    for key, state in tally.states.items():
        lists[state].append(key)
    return lists


@board_view(needs="organizer")
def overview(request: HttpRequest, viewer: Viewer, board: Board) -> HttpResponseBase:
    lists = keys_by_state(board, tally := Tally(board))
    if (chosen := request.GET.get("show", "")) not in lists:
        chosen = "reported" if lists["reported"] else "unresolved"
    page = page_of(request, lists[chosen], PAGE_SIZE)
    outputs = Output.objects.filter(key__in=page.object_list).select_related("attempt__team", "pair")
    given = dict(ratings.counted_ratings(board).values_list("rater").annotate(Count("pk")))
    context: dict[str, Any] = {
        "others": prompting_boards(viewer),
        "counts": {name: len(keys) for name, keys in lists.items()},
        "rows": [_row(viewer, tally, output) for output in outputs.prefetch_related("reports__reporter")],
        "raters": [(one.user, given.get(one.user_id, 0)) for one in viewer.challenge.raters.select_related("user")],
    }
    context |= {"board": board, "spec": tally.spec, "chosen": chosen, "page": page} | progress_of(board, tally)
    return Console(request, viewer, "prompting:ruling").show("prompting", **context)


def progress_of(board: Board, tally: Tally) -> dict[str, Any]:
    spec, pairs = tally.spec, tally.pairs.values()
    jobs = (board.attempts, Assessment.objects.filter(pair__output__attempt__board=board))
    return {
        "rule": spec.majority_rule,
        "given": sum(min(len(pair.ratings), spec.ratings) for pair in pairs if not pair.ruling),
        "needed": spec.ratings * sum(not pair.ruling for pair in pairs),
        "agreement": {name: krippendorff_alpha(_answers(pair, name) for pair in pairs) for name in _QUESTIONS},
        "attempted": board.attempts.count(),
        "generating": board.attempts.filter(state__in=UNFINISHED).count(),
        "failures": [job for kind in jobs for job in kind.filter(state=State.FAILED).order_by("-pk")[:3]],
        "unconfigured": attempts.why_unconfigured(board),
        "is_unserved": not Worker.serves(attempts.queue_of(board)),
    }


def _answers(pair: Any, question: str) -> list[str]:
    return [getattr(rating, question) for rating in pair.ratings]


def _row(viewer: Viewer, tally: Tally, output: Output) -> dict[str, Any]:
    pair, ruling = tally.pairs.get(output.key), RulingForm(None, viewer, output)
    row: dict[str, Any] = {"output": output, "pair": pair, "ruling": ruling, "is_repeat": tally.is_repeat(output.key)}
    row["state"] = tally.states.get(output.key)
    return row | {"answers": pair and {name: Counter(_answers(pair, name)) for name in _QUESTIONS}}


@console_view("prompting:ruling", WRITE)
def decide(console: Console, key: str) -> HttpResponseBase:
    request, viewer = console.request, console.viewer
    output, step, events = access.find_output(viewer, key), request.POST.get("step"), console.own_events()
    if step in ("release", "erase"):
        (decisions.release if step == "release" else decisions.erase)(viewer, output)
        state = refreshed(output).state
        report(request, events.exists(), f"The output is {step}d.", f"Nothing has changed: the output is {state}.")
        return back(request, console.challenge)
    form, ruling = RulingForm(request.POST, viewer, output), cast(Any, None if step == "undo" else step)
    if not form.attempt(lambda data: decisions.rule(viewer, output, ruling, data["reason"])):
        return console.ask(form, "Rule on the pair", "Rule")
    report(request, form.has_changed_anything, "The ruling is recorded.")
    overview = reverse("prompting:console", args=output.attempt.board.url_arguments)
    return redirect(overview) if request.headers.get("Referer", "").endswith(request.path) else back(request, overview)


@console_view("prompting:ruling", WRITE)
def change_raters(console: Console) -> HttpResponseBase:
    person = find_person(console.request.POST.get("username", "").replace("\0", "")[:150])
    events = console.own_events()
    if "dismiss" in console.request.POST:
        ratings.dismiss(console.by, console.challenge, person.pk)
        report(console.request, events.exists(), f"{person} is no longer a rater.", f"{person} was not a rater.")
    else:
        ratings.appoint(console.by, console.challenge, person)
        report(console.request, events.exists(), f"{person} is now a rater.", f"{person} is a rater already.")
    return back(console.request, console.challenge)
