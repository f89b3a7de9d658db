"""What the site's workers share on one machine: its Docker engine, and the cores that a timed run has.

The cores are told through the database to every part of the site that is on the machine.
"""

import logging

from django.conf import settings
from django.db import Error, connection
from django.utils.crypto import salted_hmac

from datajoust.sandbox.engine import OWNER, RUN, Engine
from datajoust.scoring.containers.runner import Host
from datajoust_challenges.jobs import cores
from datajoust_challenges.jobs.models import State
from datajoust_challenges.submissions.models import Evaluation
from datajoust_worker.cores import Reservation, machine_id

logger = logging.getLogger(__name__)


def _reserve(reserved: list[int]) -> None:
    try:
        cores.reserve(machine_id(), reserved)
    except Error as error:  # A run that suffers from it is repeated.
        logger.warning("Could not reserve the cores of a timed run: %s", error)
        connection.close()


def _this_site() -> str:
    """Several sites may share an engine."""
    return salted_hmac("containers", str(settings.DATABASES["default"]["NAME"])).hexdigest()[:16]


def this_host(token: str) -> Host:
    return Host(reserve=Reservation(_reserve), runtime=settings.CONTAINER_RUNTIME, owner=_this_site(), run=token)


def remove_leftovers() -> None:
    """What runs of this site left on the engine when their worker died."""
    running = Evaluation.objects.filter(state=State.RUNNING)
    with Engine() as engine:
        engine.remove_abandoned(
            lambda labels: labels[OWNER] == _this_site() and not running.filter(lease=labels[RUN]).exists()
        )
