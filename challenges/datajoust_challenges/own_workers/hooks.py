from django.db.models.signals import m2m_changed
from django.dispatch import receiver

from datajoust.scoring import report_checks
from datajoust_challenges.base.extensions import LARGEST_BODIES
from datajoust_challenges.console.pages import OPERATIONS, TABS
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.own_workers import leases, ties, tokens
from datajoust_challenges.submissions.signals import container_began
from datajoust_challenges.teams.context import Tab
from datajoust_challenges.teams.signals import password_changed

TABS.append(Tab(92, "console-workers", "Workers", group=OPERATIONS))
LARGEST_BODIES["api:send_report"] = report_checks.MAX_BYTES
LARGEST_BODIES["api:keep_checkpoint"] = leases.MAX_CHECKPOINT_BYTES
container_began.connect(ties.keep_to_one_class)
password_changed.connect(tokens.revoke_those_made_by)


@receiver(m2m_changed, sender=Challenge.organizers.through)
def follow_organizers(action: str, **_: object) -> None:
    if action in ("post_remove", "post_clear"):
        tokens.revoke_those_of_former_organizers()
