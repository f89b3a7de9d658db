from datajoust_challenges.base.extensions import UPKEEP
from datajoust_challenges.console.pages import OPERATIONS, TABS
from datajoust_challenges.jobs.leases import HANDLERS
from datajoust_challenges.jobs.signals import given_up
from datajoust_challenges.submissions.signals import scored
from datajoust_challenges.teams.context import Tab
from datajoust_challenges.webhooks import events, sending
from datajoust_challenges.webhooks.models import Delivery

TABS.append(Tab(96, "console-webhooks", "Webhooks", group=OPERATIONS))
HANDLERS[Delivery] = sending.deliver
UPKEEP.extend([events.look_for_news, events.discard_old_deliveries])
scored.connect(events.note_score)
given_up.connect(events.note_failure)
