"""Work that falls due with time. Every server process does it now and then, and doing it twice changes nothing."""

import logging

from datajoust_challenges.base.extensions import UPKEEP
from datajoust_challenges.hosting.builds import discard_unused
from datajoust_challenges.hosting.reveals import note_spent
from datajoust_challenges.jobs.sweeper import sweep
from datajoust_challenges.leaderboards.placings import catch_up_all
from datajoust_challenges.repeats.models import discard_old_responses
from datajoust_challenges.submissions.services.upkeep import carry_due_picks, notify_finished
from datajoust_challenges.submissions.trainings import discard_checkpoints
from datajoust_challenges.submissions.uploads import discard_uncharged
from datajoust_challenges.transfers.uploads import discard_abandoned

logger = logging.getLogger(__name__)


def keep_up() -> None:
    clearing = (discard_abandoned, discard_unused, discard_uncharged, discard_checkpoints, discard_old_responses)
    for chore in (sweep, *UPKEEP, catch_up_all, note_spent, carry_due_picks, notify_finished, *clearing):
        try:
            chore()
        except Exception as error:
            logger.warning("%s failed, and will be tried again: %s", chore.__name__, error)
