"""Settings, pages and announcements."""

from datetime import datetime
from textwrap import shorten

from datajoust.client.records import AnnouncementInfo, ChallengeInfo, Outcome
from datajoust.client.records.console import SettingsInfo
from datajoust.client.topic import Topic, as_id
from datajoust.core.errors import Refused, quoted, suggestion

PAGES = ("overview", "rules", "data", "terms")


class Content(Topic):
    def settings(self) -> SettingsInfo:
        return self._get(SettingsInfo, "/settings")

    def change_settings(self, **settings: str | int | bool | list[str] | datetime | None) -> Outcome:
        """Any of the fields of `settings()`. An empty `teams_lock` takes the lock away."""
        return self._do("PATCH", "", settings)

    def page(self, name: str) -> str:
        """Its Markdown."""
        return self._get(ChallengeInfo, "").pages.get(_page(name), "")

    def set_page(self, name: str, text: str) -> Outcome:
        return self._do("PUT", f"/pages/{_page(name)}", {"text": text})

    def announcements(self) -> list[AnnouncementInfo]:
        """The latest 50."""
        return self._get(ChallengeInfo, "").announcements

    def announce(self, text: str, *, title: str | None = None, on_site: bool = True, by_mail: bool = False) -> Outcome:
        """Without `title`, the first words of the text are its title."""
        first_line = text.strip().partition("\n")[0].lstrip("# ")
        title = title or shorten(first_line, 80, placeholder=" ...").removeprefix("...") or first_line[:80]
        return self._do(
            "POST", "/announcements", {"title": title, "text": text, "on_site": on_site, "by_mail": by_mail}
        )

    def replace_announcement(self, announcement_id: int, text: str, *, title: str | None = None) -> Outcome:
        return self._do("PUT", f"/announcements/{as_id(announcement_id)}", {"title": title, "text": text})

    def remove_announcement(self, announcement_id: int) -> Outcome:
        return self._do("DELETE", f"/announcements/{as_id(announcement_id)}")


def _page(name: str) -> str:
    if name.lower() not in PAGES:
        raise Refused(f"There is no page {quoted(name)}; {suggestion(name, PAGES)}")
    return name.lower()
