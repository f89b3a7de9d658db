from ninja import Query

from datajoust.client import records
from datajoust.client.records.outgoing import LetterInfo
from datajoust_challenges.api.routes import Paging
from datajoust_challenges.mail import services
from datajoust_challenges.mail.models import Letter
from datajoust_challenges.teams.routes import ChallengeRouter
from datajoust_challenges.teams.viewer import Viewer

router = ChallengeRouter("Mail")


@router.for_organizers("GET", "/mail")
def list_unsent_mail(viewer: Viewer, query: Query[Paging]) -> records.Page[LetterInfo]:
    def described(letter: Letter) -> LetterInfo:
        return LetterInfo(address=letter.address, subject=letter.subject, **letter.progress)

    return query.page(services.unsent(viewer.challenge), described)


@router.for_organizers("POST", "/mail/retry")
def retry_mail(viewer: Viewer) -> None:
    """Try the letters that were given up, and those that wait for their next attempt, again now."""
    services.retry(viewer.person, viewer.challenge)
