"""What prompting adds to every challenge, and what changes to rounds and teams mean for it."""

from django.dispatch import receiver

from datajoust_challenges.base.web import Person
from datajoust_challenges.console import pages
from datajoust_challenges.hosting.models import ENTRY_MODELS, Round, TrackVersion
from datajoust_challenges.hosting.rounds import ClosesTooEarly
from datajoust_challenges.hosting.signals import round_saved
from datajoust_challenges.jobs.leases import HANDLERS
from datajoust_challenges.prompting.access import is_rater
from datajoust_challenges.prompting.attempts import attempts_counted_against
from datajoust_challenges.prompting.generation import assess, generate
from datajoust_challenges.prompting.models import KIND, Assessment, Attempt, Pair, Rater, takes_prompts
from datajoust_challenges.prompting.source import PromptSource
from datajoust_challenges.submissions.sources import SOURCES
from datajoust_challenges.teams.context import TABS, Tab
from datajoust_challenges.teams.deadlines import sent_late, unclosed_for
from datajoust_challenges.teams.models import Team
from datajoust_challenges.teams.signals import account_deleted, merged, quota_inherited
from datajoust_challenges.teams.viewer import ROLES, Viewer


def _has_rated_track(viewer: Viewer, round_: Round) -> bool:
    versions = TrackVersion.objects.filter(boards__round__challenge=viewer.challenge)
    return any(map(takes_prompts, versions))


HANDLERS[Attempt] = generate
HANDLERS[Assessment] = assess
SOURCES[KIND] = PromptSource
ENTRY_MODELS.append(Attempt)
ROLES["rater"] = Rater
TABS.append(Tab(90, "prompting:rating", "Rate", lambda viewer, round_: is_rater(viewer)))
pages.TABS.append(Tab(65, "prompting:ruling", "Rating", _has_rated_track))


@receiver(round_saved)
def keep_accepted_pairs(round_: Round, changed: set[str], **_: object) -> None:
    pairs = Pair.objects.filter(output__attempt__board__round=round_, output__attempt__team__is_trial=False)
    if "closes" in changed and sent_late(pairs, round_, "submitted_at", "output__attempt__team"):
        raise ClosesTooEarly(round_)


@receiver(quota_inherited)
def inherit(heir: Team, team: Team, **_: object) -> None:
    heir.inherited_attempts.add(*attempts_counted_against(team).values_list("pk", flat=True))


@receiver(merged)
def hand_over(old: Team, new: Team, **_: object) -> None:
    old.attempts.filter(unclosed_for([old, new], "board__round__")).update(team=new)


@receiver(account_deleted)
def end_roles(person: Person, **_: object) -> None:
    Rater.objects.filter(user=person.pk).delete()
