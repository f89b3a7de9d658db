"""What an export holds of containers."""

from datajoust_challenges.base.tables import Table
from datajoust_challenges.containers.models import RegistryLogin, TaskRun

TABLES = [Table(TaskRun, "evaluation__version__track__challenge")]
LEFT_OUT = {RegistryLogin: "It holds a password."}
