"""What an export holds of the discussion."""

from datajoust_challenges.base.tables import Table
from datajoust_challenges.discussion.models import Post, Thread

TABLES = [Table(Thread, "challenge"), Table(Post, "thread__challenge")]
