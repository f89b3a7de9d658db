from django.http import HttpResponse

from datajoust_challenges.audit.log import recorded
from datajoust_challenges.base.web import page_of
from datajoust_challenges.console.pages import Console, console_view
from datajoust_challenges.teams.context import READ, WRITE
from datajoust_challenges.webhooks import services
from datajoust_challenges.webhooks.forms import WebhookForm


@console_view("console-webhooks", READ + WRITE)
def webhooks(console: Console) -> HttpResponse:
    form = WebhookForm(console.posted())
    with recorded() as events:
        if form.attempt(lambda data: services.add(console.by, console.challenge, **data)):
            return console.done(f"Added {form.outcome}. Send it a test.", events)
    page = page_of(console.request, services.deliveries_of(console.challenge))
    return console.show("webhooks", form=form, webhooks=console.challenge.webhooks.all(), page=page)


@console_view("console-webhooks", WRITE)
def act(console: Console, webhook: str) -> HttpResponse:
    step = console.request.POST.get("step")
    with recorded() as events:
        if step == "remove":
            services.remove(console.by, console.challenge, webhook)
            return console.done(f"Removed {webhook}.", events)
        if step == "retry":
            services.retry(console.by, console.challenge, webhook)
            return console.done("They are queued again.", events, "No delivery waits for another attempt.")
        services.send_test(console.by, console.challenge, webhook)
        return console.done("A test is queued.", events, "The last test is still on its way.")
