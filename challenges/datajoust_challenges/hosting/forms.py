"""Forms that edit a challenge's stored values under its lock, and refuse a stale save."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any

from django.utils.text import capfirst

from datajoust.folder.moments import local_moment
from datajoust_challenges.base.edit_forms import STALE, StaleCheck
from datajoust_challenges.base.forms import Form, MomentField
from datajoust_challenges.hosting.locks import locked
from datajoust_challenges.hosting.models import Challenge


class EditForm(StaleCheck, Form):
    """`read` gives the stored values. It is called again under the challenge's lock, so it must read the database."""

    has_changed_anything = False

    def __init__(self, data: Any, challenge: Challenge, read: Callable[[], Mapping[str, Any]], **options: Any) -> None:
        super().__init__(data, **options)
        self.challenge, self._read = challenge, read
        self.load()

    def load(self) -> None:
        self.initial = dict(self._read())

    def lock(self) -> AbstractContextManager[None]:
        return locked(self.challenge)

    def attempt(self, action: Callable[[dict[str, Any]], object]) -> bool:
        if not self.is_bound:
            return False
        with self.lock():
            self.load()
            if self.refuse_if_stale():
                self.add_error(None, STALE)
                return False
            before = self.stored()
            if not super().attempt(action):
                return False
            self.load()
            self.has_changed_anything = self.stored() != before
            return True


class ZonedForm(EditForm):
    """Shows and reads its `MomentField`s in the zone that its `zone` field names."""

    def load(self) -> None:
        super().load()
        self._moments = {name: field for name, field in self.fields.items() if isinstance(field, MomentField)}
        self._stored = {name: self.initial.get(name) for name in self._moments}
        zone = self.initial.get("zone", "UTC")
        self.initial = {
            **self.initial,
            **{name: field.shown(self._stored[name], zone) for name, field in self._moments.items()},
        }

    def suggest_readers_zone(self, *, keeps_moments: bool) -> None:
        """Only the browser knows it, so a script chooses it. Times are then converted, or else keep their digits."""
        if not self.is_bound:
            self.fields["zone"].widget.attrs["data-suggest-zone"] = "convert" if keeps_moments else "keep"

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        for name, field in self._moments.items():
            if data.get(name) and "zone" in data:
                day, clock = data[name]
                typed = [f"{day:%Y-%m-%d}", "" if clock is None else f"{clock:%H:%M}"]
                try:
                    # A time that was left alone keeps its seconds, which the form does not show.
                    untouched = typed == field.shown(self._stored[name], data["zone"])
                    data[name] = (
                        self._stored[name] if untouched else local_moment(day, clock, data["zone"], is_end=field.is_end)
                    )
                except ValueError as error:
                    self.add_error(name, f"{capfirst(str(error))}.")
        return data
