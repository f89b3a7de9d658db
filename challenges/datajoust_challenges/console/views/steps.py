"""A page with one button, which says what it does and asks about any warning."""

from collections.abc import Callable

from django.http import HttpResponse

from datajoust_challenges.audit.log import recorded
from datajoust_challenges.base.forms import Form
from datajoust_challenges.console.pages import Console


def take_step(
    console: Console, action: Callable[[str], object], heading: str, button: str, lead: str, done: str, to: str = ""
) -> HttpResponse:
    """`action` gets the confirmation, if the organizer has given one."""
    form = Form(console.posted())
    with recorded() as events:
        is_done = form.attempt(lambda _: action(form.confirmed))
    return console.done(done, events, to=to) if is_done else console.ask(form, heading, button, lead)
