"""Declaring the routes under a challenge's address."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest

from datajoust.client import records
from datajoust_challenges.api.routes import Name, Router, ViewT
from datajoust_challenges.audit.log import Action, recorded
from datajoust_challenges.audit.models import Event
from datajoust_challenges.teams.context import organizer_for, viewer_for
from datajoust_challenges.teams.viewer import Viewer


def outcome_of(events: list[Event]) -> records.Outcome:
    done = [event for event in events if event.action != Action.WARNING_CONFIRMED]  # The caller has just read those.
    return records.Outcome(changed=bool(events), sentences=[str(event) for event in done])


class ChallengeRouter(Router):
    """Its views take a `Viewer` in place of the challenge's name, and the `request` only if they name it.

    A view that returns None answers with an `Outcome`: the sentences that it added to the audit log.
    """

    def for_organizers(self, method: str, path: str, **options: Any) -> Callable[[ViewT], ViewT]:
        return self._for(organizer_for, method, path, options)

    def for_anyone(self, method: str, path: str, **options: Any) -> Callable[[ViewT], ViewT]:
        """For whoever may see the challenge. The service decides what they may do."""
        return self._for(viewer_for, method, path, options)

    def _for(
        self, find_viewer: Callable[[HttpRequest, str], Viewer], method: str, path: str, options: dict[str, Any]
    ) -> Callable[[ViewT], ViewT]:
        def register(view: ViewT) -> ViewT:
            written = inspect.signature(view, eval_str=True)

            @wraps(view)
            def called(request: HttpRequest, challenge: Name, **arguments: Any) -> Any:
                arguments |= {"request": request} if "request" in written.parameters else {}
                with recorded() as events:
                    answer = view(find_viewer(request, challenge), **arguments)
                return outcome_of(events) if written.return_annotation is None else answer

            # Ninja reads a route's parameters from its signature.
            request, challenge, _ = inspect.signature(called, follow_wrapped=False).parameters.values()
            own = [one for one in list(written.parameters.values())[1:] if one.name != "request"]
            parameters = [request.replace(annotation=HttpRequest), challenge.replace(annotation=Name), *own]
            vars(called)["__signature__"] = inspect.Signature(parameters)
            called.__annotations__ = {"return": written.return_annotation or records.Outcome}
            self.route(method, "/challenges/{challenge}" + path, **options)(called)
            return view

        return register
