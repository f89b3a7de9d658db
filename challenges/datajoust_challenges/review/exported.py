"""What an export holds of reviews."""

from datajoust_challenges.base.tables import Table
from datajoust_challenges.review import models


class Numbered(Table):
    is_named_by_id = True


TABLES = [
    Table(models.Review, "round__challenge"),
    Numbered(models.Entry, "team__challenge"),
    Numbered(models.Objection, "entry__team__challenge"),
    Table(models.Message, "objection__entry__team__challenge"),
    Table(models.Audit, "entry__team__challenge"),
]
