"""A page's forms, filled in and sent as a browser would."""

from html.parser import HTMLParser
from urllib.parse import urljoin

from django.db import connection
from django.utils.text import normalize_newlines


class Form:
    def __init__(self, client, action):
        self.client, self.action, self.values, self.buttons, self.inputs = client, action, {}, {}, {}

    def send(self, button=None, *, follow=True, **typed):
        pressed = self.buttons[button] if button else next(iter(self.buttons.values()), {})
        data = {name: value for name, value in (self.values | pressed | typed).items() if value is not None}
        return self.client.post(self.action, data, follow=follow)

    def __getitem__(self, name):
        values = self.values.get(name, [None])
        return values[0] if len(values) == 1 else values


class _Reader(HTMLParser):
    def __init__(self, client, address):
        super().__init__()
        self.client, self.address, self.forms, self.form, self.open, self.text = client, address, [], None, {}, ""

    def add(self, name, value):
        self.form.values.setdefault(name, []).append(value)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form" and given.get("method") == "post":
            self.forms.append(form := Form(self.client, urljoin(self.address, given.get("action", ""))))
            self.form = form
        if not self.form or "disabled" in given:
            return
        if tag in ("input", "textarea", "select") and "name" in given:
            self.form.inputs.setdefault(given["name"], {"type": tag} | given)
        if tag in ("textarea", "select", "button"):
            self.open, self.text = given, ""
        elif tag == "option" and "name" in self.open:
            if "selected" in given or not ("multiple" in self.open or self.open["name"] in self.form.values):
                self.form.values[self.open["name"]] = [given["value"]]
        elif tag == "input" and given.get("type") in ("checkbox", "radio"):
            if "checked" in given:
                self.add(given["name"], given.get("value", "on"))
        elif tag == "input" and given.get("type") not in ("file", "submit") and "name" in given:
            self.add(given["name"], given.get("value") or "")

    def handle_data(self, text):
        self.text += text

    def handle_endtag(self, tag):
        if self.form and tag == "textarea":
            self.add(self.open["name"], normalize_newlines(self.text).removeprefix("\n").replace("\n", "\r\n"))
        elif self.form and tag == "button":
            name = self.open.get("name")
            self.form.buttons[self.text.strip()] = {name: self.open.get("value", "")} if name else {}
        elif tag == "form":
            self.form = None


def forms_on(page):
    query = page.request.get("QUERY_STRING")
    (reader := _Reader(page.client, page.request["PATH_INFO"] + (f"?{query}" if query else ""))).feed(page.text)
    return reader.forms


def form_on(page, button):
    return next(form for form in forms_on(page) if button in form.buttons)


def stored_rows():
    """All that the site keeps, but for what a request leaves in passing."""
    passing = {"django_session", "repeats_storedresponse", "leaderboards_change"}
    with connection.cursor() as cursor:
        tables = set(connection.introspection.table_names(cursor)) - passing
        return {name: sorted(map(repr, cursor.execute(f'SELECT * FROM "{name}"').fetchall())) for name in tables}


def go_ahead(page, button, **typed):
    """Press the button, and confirm what the site then asks. Gives the question's page and the answer's."""
    asked = form_on(page, button).send(button, **typed)
    form = form_on(asked, button)
    return asked, form.send(button, confirmed=form.inputs["confirmed"]["value"])
