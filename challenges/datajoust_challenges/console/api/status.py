from ninja import Query
from pydantic import Field

from datajoust.client.records import Page
from datajoust.client.records.console import AuditEntry, Lookalike, StatusInfo
from datajoust_challenges.api.routes import Line, Paging, checked
from datajoust_challenges.audit.models import Event
from datajoust_challenges.console import results
from datajoust_challenges.console.views.status import AuditFilter, health, waiting_to_join
from datajoust_challenges.hosting.reveals import standing_warnings
from datajoust_challenges.jobs.models import State
from datajoust_challenges.submissions.services import decisions
from datajoust_challenges.teams.context import PagedBoardQuery
from datajoust_challenges.teams.routes import ChallengeRouter
from datajoust_challenges.teams.viewer import Viewer

router = ChallengeRouter("Status and the audit log")


class AuditQuery(Paging):
    action: Line = ""
    who: Line = Field("", description="A username or a team's name.")


@router.for_organizers("GET", "/status")
def get_status(viewer: Viewer) -> StatusInfo:
    found = health(viewer.challenge)
    return StatusInfo(
        evaluations={state: found["queue"][state] for state in State.values if state != State.DONE},
        workers=found["workers"].count(),
        waiting_to_join=waiting_to_join(viewer.challenge),
        failures=[*found["failures"], *(f"{job}: {job.last_failure}" for job in found["failed_chores"])],
        warnings=[*found["unserved"], *standing_warnings(viewer.challenge, viewer.person)],
    )


@router.for_organizers("POST", "/retry")
def retry_failed(viewer: Viewer) -> None:
    """Queue every failed job of the challenge again."""
    decisions.retry_all_failed(viewer.person, viewer.challenge)


@router.for_organizers("GET", "/audit")
def list_events(viewer: Viewer, query: Query[AuditQuery]) -> Page[AuditEntry]:
    """Oldest first, so that new entries do not move the pages."""

    def described(event: Event) -> AuditEntry:
        facts = {"id": event.pk, "at": event.at, "actor": event.actor and str(event.actor), "action": event.action}
        changes = [[str(part) for part in change] for change in event.changes]
        return AuditEntry.model_validate(facts | {"sentence": str(event), "changes": changes})

    checked(filters := AuditFilter(query.model_dump()))
    return query.page(filters.events(viewer.challenge).order_by("pk"), described)


@router.for_organizers("GET", "/lookalikes")
def list_lookalikes(viewer: Viewer, query: Query[PagedBoardQuery]) -> Page[Lookalike]:
    """Pairs of teams whose submissions are nearly the same."""

    def described(pair: results.Lookalike) -> Lookalike:
        teams = {"earlier_team": pair.earlier.team.name, "later_team": pair.later.team.name}
        return Lookalike(earlier=pair.earlier.pk, later=pair.later.pk, overlap=pair.overlap, **teams)

    return query.page(results.lookalikes(query.board(viewer)), described)
