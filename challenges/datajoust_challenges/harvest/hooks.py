from datajoust_challenges.harvest import services
from datajoust_challenges.harvest.models import Consensus, ConsensusBaseline, DatasetExport
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.hosting.signals import boards_inspected
from datajoust_challenges.jobs.leases import HANDLERS
from datajoust_challenges.submissions.services.baselines import STAND_INS


def entered_on(board_id: int) -> dict[str, Consensus]:
    entered = ConsensusBaseline.objects.filter(board=board_id).select_related("consensus")
    return {one.name: one.consensus for one in entered}


def boards_with_consensus(challenge: Challenge, **_: object) -> tuple[str, set[int]]:
    entered = ConsensusBaseline.objects.filter(board__round__challenge=challenge)
    return "consensus baselines", set(entered.values_list("board", flat=True))


boards_inspected.connect(boards_with_consensus)
STAND_INS.append(entered_on)
HANDLERS[Consensus] = services.make_consensus
HANDLERS[DatasetExport] = services.build_export
