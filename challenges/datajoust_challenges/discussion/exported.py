"""What an export holds of the discussion."""

from datajoust_challenges.base.tables import Table
from datajoust_challenges.discussion.models import Post, Thread


class Numbered(Table):
    is_named_by_id = True


TABLES = [Numbered(Thread, "challenge"), Numbered(Post, "thread__challenge")]
