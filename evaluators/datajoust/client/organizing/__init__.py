"""What organizers do to a challenge. Each module here has the methods of one topic."""

from datajoust.client.organizing.workers import Workers


class Organizing(
    Workers,
):
    """Each method is a verb of `datajoust organize`."""
