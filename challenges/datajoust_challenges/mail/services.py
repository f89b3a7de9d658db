import logging
import smtplib
from collections.abc import Iterable

from allauth.account.models import EmailAddress
from django.conf import settings
from django.core.mail import send_mail
from django.db.models import QuerySet
from django.utils.encoding import force_str

from datajoust.core.errors import counted
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.locks import organizing
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.jobs.dispatch import enqueue_in_background, retry_now
from datajoust_challenges.jobs.leases import Lease
from datajoust_challenges.jobs.models import State
from datajoust_challenges.mail.models import Letter

logger = logging.getLogger(__name__)
ATTEMPTS_AT_A_BAD_ADDRESS = 10  # over half an hour. A server that is set up wrongly gives the same answer.


def addresses_of(user_ids: Iterable[int | None]) -> list[str]:
    """Only verified ones, so that nobody can have mail sent to a stranger."""
    found = EmailAddress.objects.filter(user__in=user_ids, verified=True, user__is_active=True)
    return list(dict(found.order_by("user", "primary").values_list("user", "email")).values())


def write_to(addresses: Iterable[str], challenge: Challenge, subject: str, body: str, path: str = "") -> int:
    """Queue a letter to each, ending in a link to `path` or else the challenge. Returns how many."""
    if not settings.MAIL_IS_CONFIGURED:
        return 0
    subject = " ".join(f"[{challenge.title}] {subject}".split())
    body = f"{body}\n\n{settings.SITE_URL}{path or challenge.get_absolute_url()}\n"
    letters = [Letter(challenge=challenge, address=one, subject=subject, body=body) for one in addresses]
    enqueue_in_background(letters)
    return len(letters)


def write_about_account(address: str, subject: str, body: str) -> None:
    """It goes before a challenge's letters, and takes the place of a like one that still waits."""
    Letter.objects.filter(challenge=None, address=address, subject=subject, state=State.QUEUED).delete()
    Letter.objects.create(address=address, subject=subject, body=body)


def deliver(lease: Lease) -> None:
    if (letter := Letter.objects.filter(pk=lease.job_id).first()) is None:  # Its reader has deleted their account.
        return
    try:
        send_mail(letter.subject, letter.body, None, [letter.address])
    except smtplib.SMTPRecipientsRefused as refusal:
        [(code, answer)] = refusal.recipients.values()
        reason = f"The mail server refuses this address: {_answer(code, answer)}"
        _fail(lease, reason, for_good=code >= 500 and letter.attempts >= ATTEMPTS_AT_A_BAD_ADDRESS)
    except smtplib.SMTPResponseException as refusal:
        _fail(lease, f"The mail server refuses: {_answer(refusal.smtp_code, refusal.smtp_error)}")
    except OSError as error:
        _fail(lease, f"The mail server cannot be reached: {error}")
    except ValueError:
        _fail(lease, "This is no address that mail can be sent to.", for_good=True)
    else:
        lease.finish(State.DONE)


def _answer(code: int, text: bytes | str) -> str:
    return " ".join([str(code), *force_str(text, errors="replace").split()])[:300]


def _fail(lease: Lease, reason: str, *, for_good: bool = False) -> None:
    logger.warning("Letter %s was not sent. %s", lease.job_id, reason)
    lease.fail(reason, for_good=for_good)


def is_delayed() -> bool:
    """For the whole site, so that the answer tells nothing of any one address."""
    return Letter.objects.filter(due_at__isnull=False).held_up().exists()


def unsent(challenge: Challenge) -> QuerySet[Letter]:
    """Those that have been tried come first."""
    return challenge.letters.exclude(state=State.DONE).order_by("-attempts", "-pk")


def retry(by: Person, challenge: Challenge) -> None:
    with organizing(by, challenge):
        if count := retry_now(challenge.letters.all()):
            record(by, challenge, Action.RETRIED, counted(count, "letter"))


def discard_account_letters() -> None:
    """Their reader gets a new one by asking again."""
    if (ended := Letter.objects.filter(challenge=None, due_at=None)).exists():
        ended.delete()
