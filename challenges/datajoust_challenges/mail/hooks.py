from datajoust_challenges.base.extensions import UPKEEP
from datajoust_challenges.jobs.leases import HANDLERS
from datajoust_challenges.mail.models import Letter
from datajoust_challenges.mail.services import deliver, discard_account_letters

HANDLERS[Letter] = deliver
UPKEEP.append(discard_account_letters)
