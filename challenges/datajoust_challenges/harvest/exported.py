"""What an export holds of harvests."""

from datajoust_challenges.base.tables import Table
from datajoust_challenges.harvest.models import Consensus, ConsensusBaseline
from datajoust_challenges.submissions.models import Submission


class Consensuses(Table):
    shapes = {"merged": list[int]}
    holds_ids = {"merged": Submission}
    holds_hashes = ("records",)


TABLES = [Consensuses(Consensus, "board__round__challenge"), Table(ConsensusBaseline, "board__round__challenge")]
