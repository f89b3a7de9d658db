from django.contrib.auth import get_user_model
from django.db import transaction
from django.dispatch import receiver

from datajoust_challenges.archives import publicity
from datajoust_challenges.archives.bundles import build_bundle
from datajoust_challenges.archives.imports import perform_import
from datajoust_challenges.archives.models import Bundle, Import, Release
from datajoust_challenges.archives.reporting.boards import unfinished_rounds
from datajoust_challenges.base.web import Person
from datajoust_challenges.console import pages
from datajoust_challenges.hosting.models import Challenge, Round
from datajoust_challenges.hosting.signals import deleting, round_saved
from datajoust_challenges.jobs.leases import HANDLERS
from datajoust_challenges.teams.context import TABS, Tab
from datajoust_challenges.teams.imported import mark_of_accounts
from datajoust_challenges.teams.signals import account_deleted
from datajoust_challenges.teams.viewer import Viewer


def _is_finished(viewer: Viewer, round_: Round) -> bool:
    return round_.has_closed and not unfinished_rounds(viewer.challenge)


HANDLERS[Bundle] = build_bundle
HANDLERS[Import] = perform_import
TABS.append(Tab(52, "results", "Results", _is_finished))
pages.TABS.append(Tab(85, "console-results", "Results"))


@receiver(round_saved)
def keep_new_results_private(round_: Round, **_: object) -> None:
    """Nobody has asked to publish those of a round that is still to come."""
    if round_.challenge.has_public_results and unfinished_rounds(round_.challenge):
        publicity.withdraw_results(None, round_.challenge)


@receiver(account_deleted)
def withdraw_releases(person: Person, **_: object) -> None:
    Release.objects.filter(by=person.pk).delete()


@receiver(deleting)
def delete_imported_accounts(challenge: Challenge, **_: object) -> None:
    """Afterwards, when nothing refers to them."""
    theirs = get_user_model().objects.filter(username__endswith=mark_of_accounts(challenge), is_active=False)
    transaction.on_commit(theirs.delete, robust=True)
