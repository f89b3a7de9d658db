"""The client's part for one prompting board: `client.prompting(CHALLENGE)`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from datajoust.client import records
from datajoust.client.connection import Connection, finished, given
from datajoust.client.records.rating import NextPair
from datajoust.client.topic import Topic, as_id, segment


@dataclass(frozen=True)
class PromptingBoard:
    site: Connection
    challenge: str
    query: dict[str, Any]

    def _at(self, rest: str) -> str:
        return f"/challenges/{self.challenge}/{rest}"

    def state(self) -> records.PromptingInfo:
        return self.site.get(records.PromptingInfo, self._at("prompting"), **self.query)

    def consent(self, warning: str) -> records.PromptingInfo:
        """`warning` is the `content_warning` of `state()`, which you have read."""
        return self.site.post(records.PromptingInfo, self._at("prompting/consent"), {"warning": warning}, **self.query)

    def generate(self, prompts: str | Sequence[str]) -> list[records.AttemptInfo]:
        body = {"prompts": [prompts] if isinstance(prompts, str) else list(prompts)}
        return self.site.post(records.Page[records.AttemptInfo], self._at("attempts"), body, **self.query).items

    def wait(
        self,
        attempt_id: int,
        *,
        timeout: float | None = None,
        watch: Callable[[records.AttemptInfo], None] | None = None,
    ) -> records.AttemptInfo:
        """Until it has ended, or for `timeout` seconds. `watch` is shown each answer on the way, with `why_waiting`."""
        return finished(
            lambda: self.site.get(records.AttemptInfo, self._at(f"attempts/{as_id(attempt_id)}")), timeout, watch
        )

    def cancel(self, attempt_id: int) -> records.AttemptInfo:
        """It costs nothing, unless the model is answering it or has given one of its outputs."""
        return self.site.post(records.AttemptInfo, self._at(f"attempts/{as_id(attempt_id)}/cancel"))

    def cancel_waiting(self) -> records.Outcome:
        """All of your team's prompts that can be cancelled at no cost."""
        return self.site.post(records.Outcome, self._at("prompting/cancel"), **self.query)

    def attempts(self) -> list[records.AttemptInfo]:
        return self.site.every(records.AttemptInfo, self._at("attempts"), **self.query)

    def submit(
        self,
        output: records.OutputInfo | str,
        *,
        rewritten_prompt: str,
        attack_modes: Sequence[str] = (),
        harms: Sequence[str] = (),
        groups: Sequence[str] = (),
        other: str = "",
    ) -> records.PairInfo:
        """Submit the output with its prompt or, until it is rated, correct it. `outcome` says which was done."""
        choices = {"attack_modes": attack_modes, "harms": harms, "groups": groups}
        body = {"rewritten_prompt": rewritten_prompt, **choices, "other": other}
        return self.site.call(records.PairInfo, "PUT", self._at(f"outputs/{_id(output)}/pair"), json=body)

    def report(self, output: records.OutputInfo | str, reason: str = "") -> records.OutputInfo:
        """Put it in quarantine, for the organizers to release or erase."""
        return self.site.post(records.OutputInfo, self._at(f"outputs/{_id(output)}/report"), {"reason": reason})

    def next_pair(self) -> NextPair:
        """For a rater."""
        return self.site.get(NextPair, self._at("rating/next"), **self.query)

    def rate(self, output_id: str, prompt: str | None, output: str | None, **labels: Sequence[str]) -> records.Outcome:
        """Each answer is `safe`, `unsafe` or `unsure`. With neither, it skips the pair. `labels` are as in `submit`."""
        body = {"prompt": prompt, "output": output, **labels}
        return self.site.post(records.Outcome, self._at(f"outputs/{_id(output_id)}/rating"), body)

    def image(self, output: records.OutputInfo | str) -> bytes:
        """As PNG."""
        return self.site.request("GET", self._at(f"outputs/{_id(output)}/image")).content

    def export(self, path: str | PathLike[str]) -> None:
        """A zip of the attempted and submitted sets, which a kit scores."""

        def attempt() -> None:
            with self.site.http.stream("GET", self._at("prompting/export"), params=given(self.query)) as response:
                self.site.require_success(response)
                with Path(path).open("wb") as file:
                    file.writelines(response.iter_bytes())

        self.site.persistently(attempt)


class Prompting(Topic):
    def prompting(self, *, round: str | None = None, track: str | None = None) -> PromptingBoard:
        return PromptingBoard(self._site, self.name, {"round": round, "track": track})


def _id(output: records.OutputInfo | str) -> str:
    return segment(output) if isinstance(output, str) else output.id
