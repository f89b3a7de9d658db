"""What an export holds of own workers."""

from datajoust_challenges.base.tables import Table
from datajoust_challenges.own_workers.models import MachineTie, WorkerToken

TABLES = [Table(MachineTie, "version__track__challenge")]
LEFT_OUT = {WorkerToken: "It stands for a secret."}
