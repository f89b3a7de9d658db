"""What organizers do to a challenge. Each module here has the methods of one topic."""

from datajoust.client.organizing.archives import Archives
from datajoust.client.organizing.content import Content
from datajoust.client.organizing.course import Course
from datajoust.client.organizing.harvest import Harvest
from datajoust.client.organizing.lifecycle import Lifecycle
from datajoust.client.organizing.moderation import Moderation
from datajoust.client.organizing.outgoing import Outgoing
from datajoust.client.organizing.people import People
from datajoust.client.organizing.rating import Rating
from datajoust.client.organizing.review import Judging
from datajoust.client.organizing.rounds import Rounds
from datajoust.client.organizing.status import Status
from datajoust.client.organizing.tracks import Tracks
from datajoust.client.organizing.workers import Workers


class Organizing(
    Moderation,
    Outgoing,
    Lifecycle,
    Rounds,
    Tracks,
    Archives,
    Course,
    Content,
    Harvest,
    Judging,
    People,
    Rating,
    Status,
    Workers,
):
    """Each method is a verb of `datajoust organize`."""
