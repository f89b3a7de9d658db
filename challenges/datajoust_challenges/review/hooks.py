"""What a review adds to every challenge, and what it has to say of changes to its round."""

from django.dispatch import receiver

from datajoust_challenges.base.extensions import UPKEEP
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.models import Round
from datajoust_challenges.hosting.rounds import FIXED_BY_A_REVEAL
from datajoust_challenges.hosting.signals import reinstated, reopening, reveal_held_up, round_saved
from datajoust_challenges.review import periods
from datajoust_challenges.review.models import Entry, Message
from datajoust_challenges.review.outcomes import Outcomes
from datajoust_challenges.submissions.ranking import reviews
from datajoust_challenges.teams.context import TABS, Tab
from datajoust_challenges.teams.signals import account_deleted

ERASED = "(Erased with its author's account.)"

TABS.append(Tab(55, "review", "Review", lambda viewer, round_: round_.finalists))
UPKEEP.append(periods.advance_reviews)
reviews.outcomes = Outcomes
reinstated.connect(periods.readmit)
reopening.connect(periods.cancel)


@receiver(round_saved)
def keep_reviewed_rules(round_: Round, changed: set[str], **_: object) -> None:
    if hasattr(round_, "review") and changed & (FIXED_BY_A_REVEAL - {"reveal"}):
        fixed = f"The review of {round_.title} has begun, so its deadline, tracks and finalists cannot change"
        raise NotAccepted(f"{fixed}. Reopening the round cancels the review.")


@receiver(reveal_held_up)
def end_or_refuse(round_: Round, **_: object) -> None:
    periods.advance(round_)
    if not round_.is_revealed:
        raise NotAccepted(f"The review of {round_} waits for: {'; '.join(periods.unsettled(round_))}.")


@receiver(account_deleted)
def erase_words(person: Person, **_: object) -> None:
    Entry.objects.filter(described_by=person.pk).update(description=ERASED, code_url="", system="")
    Message.objects.filter(author=person.pk).update(text=ERASED)
