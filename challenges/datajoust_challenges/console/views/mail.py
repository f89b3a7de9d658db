"""The challenge's mail that the mail server has not taken."""

from django.http import HttpResponse

from datajoust_challenges.audit.log import recorded
from datajoust_challenges.base.web import page_of
from datajoust_challenges.console.pages import Console, console_view
from datajoust_challenges.jobs.models import State
from datajoust_challenges.mail import services
from datajoust_challenges.teams.context import READ, WRITE


@console_view("console-mail", READ + WRITE)
def letters(console: Console) -> HttpResponse:
    if console.posted() is not None:
        with recorded() as events:
            services.retry(console.by, console.challenge)
        return console.done("They are queued again.", events, "No letter waits for another attempt.")
    page = page_of(console.request, services.unsent(console.challenge))
    return console.show("mail", page=page, sent=console.challenge.letters.filter(state=State.DONE).count())
