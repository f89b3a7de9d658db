"""Entries that are pairs of a prompt and an output, made on the site and scored by raters."""

from typing import IO, NoReturn

from django.urls import reverse

from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting.models import Board, TrackVersion
from datajoust_challenges.prompting.attempts import PairQuota
from datajoust_challenges.prompting.scores import RatedEntries
from datajoust_challenges.submissions.sources import EntrySource


class PromptSource(EntrySource):
    quota = PairQuota
    entries = RatedEntries
    parts = "prompting/entry"

    def take(self, name: str, file: IO[bytes] | None, mlcube: bytes | None = None, sender: object = None) -> NoReturn:
        super().take(name, file, mlcube)  # which has its own words for an image
        raise NotAccepted(f"Track {self.track.name} takes prompts: on its page, or with `datajoust generate`.")

    def require_fit(self, board: Board, version: TrackVersion) -> None:
        """A prompt's meaning is embedded once, when its pair is submitted."""
        for key in ("benchmark", "sentence_model"):
            is_changed = self.version.definition.get(key) != version.definition.get(key)
            if is_changed and board.attempts.filter(team__is_trial=False).exists():
                sent = "Teams have sent prompts to this board"
                raise NotAccepted(f"{sent}, so its `{key}` can change only in a new round.")

    def own_page(self, board: Board, tab: str) -> str:
        return reverse("prompting:play", args=board.url_arguments) + ("" if tab == "submit" else "?show=submitted")

    def first_commands(self, challenge: str, options: str, site: str) -> list[str]:
        return [f"datajoust login {site}\ndatajoust generate {challenge} prompts.txt {options} --wait"]
