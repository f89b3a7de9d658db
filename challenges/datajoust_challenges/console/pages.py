"""What the console's views share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.conf import settings
from django.db.models import Max, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from datajoust_challenges.audit.models import Event
from datajoust_challenges.base.forms import Form
from datajoust_challenges.base.web import report
from datajoust_challenges.hosting.lookups import boards_of, find_board, find_round
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.teams.context import READ, Tab, View, challenge_view
from datajoust_challenges.teams.viewer import Viewer

OPERATIONS = "Operations"
TABS = [  # Features add theirs.
    Tab(10, "console", "Status"),
    Tab(20, "console-settings", "Settings"),
    Tab(30, "console-pages", "Pages"),
    Tab(40, "console-rounds", "Rounds"),
    Tab(50, "console-tracks", "Tracks"),
    Tab(60, "console-submissions", "Submissions"),
    Tab(70, "console-people", "People"),
    Tab(75, "console-roster", "Course"),
    Tab(80, "console-announcements", "Announce"),
    Tab(90, "console-audit", "Audit log", group=OPERATIONS),
    Tab(94, "console-mail", "Mail", lambda viewer, round_: settings.MAIL_IS_CONFIGURED, group=OPERATIONS),
]


@dataclass
class Console:
    """An organizer's request for a page under one of the console's tabs."""

    request: HttpRequest
    viewer: Viewer
    tab: str

    def __post_init__(self) -> None:
        self.by, self.challenge = self.viewer.person, self.viewer.challenge

    def posted(self, field: str = "") -> Any:
        """A form's data. Where a page has several forms, one of its fields tells whether this one was sent."""
        is_sent = field in self.request.POST if field else self.request.method == "POST"
        return self.request.POST if is_sent else None

    def board(self, round_name: str, track_name: str) -> Board:
        return find_board(boards_of(find_round(self.challenge, round_name)), track_name)

    def own_events(self) -> QuerySet[Event]:
        """What the organizer does from now on, which tells whether a service has changed anything."""
        last = Event.objects.aggregate(last=Max("pk", default=0))["last"]
        return self.challenge.events.filter(pk__gt=last, actor=self.by.pk)

    def _navigation(self) -> dict[str, Any]:
        round_ = self.challenge.current_round()
        groups: dict[str, list[Tab]] = {}
        for tab in sorted(TABS):
            if tab.is_shown(self.viewer, round_):
                groups.setdefault(tab.group or tab.title, []).append(tab)
        current = next((tabs for tabs in groups.values() if any(tab.route == self.tab for tab in tabs)), [])
        return {"tab_groups": list(groups.items()), "current_tabs": current, "tab": self.tab}

    def show(self, template: str, **context: Any) -> HttpResponse:
        sent = [one for one in context.values() if isinstance(one, Form) and self.request.method == "POST"]
        is_refused = any(one.errors or one.mistakes or one.confirmation for one in sent)
        if is_refused:  # The database has undone the change, but this object may still hold it.
            self.challenge.refresh_from_db()
        frame = {"viewer": self.viewer, "challenge": self.challenge, **self._navigation()}
        return render(self.request, f"console/{template}.html", frame | context, status=400 if is_refused else 200)

    def ask(self, form: Form, heading: str, button: str, lead: str = "") -> HttpResponse:
        return self.show("form", form=form, heading=heading, button=button, lead=lead)

    def done(self, message: str, has_changed: object = True, otherwise: str = "", to: str = "") -> HttpResponse:
        """Report it, and go to that address or else to the tab."""
        report(self.request, has_changed, message, otherwise)
        return redirect(to) if to else redirect(self.tab, self.challenge.name)


def console_view(tab: str, methods: tuple[str, ...] = READ) -> Callable[[View], View]:
    """For organizers alone. The view gets a `Console`."""

    def decorate(view: View) -> View:
        @wraps(view)
        def opened(request: HttpRequest, viewer: Viewer, **arguments: Any) -> HttpResponseBase:
            return view(Console(request, viewer, tab), **arguments)

        return challenge_view(methods, needs="organizer")(opened)

    return decorate
