"""The challenge's status, its audit log, and decisions on its submissions."""

from os import PathLike
from pathlib import Path
from urllib.parse import quote

from datajoust.client import transfers
from datajoust.client.records import ChallengeSummary, Outcome, SubmissionInfo, SubmissionSummary
from datajoust.client.records.console import AuditEntry, Lookalike, StatusInfo
from datajoust.client.topic import NO_REASON, Topic, as_id
from datajoust.core.errors import Refused


class Status(Topic):
    def status(self) -> StatusInfo:
        return self._get(StatusInfo, "/status")

    def audit(self, *, action: str | None = None, who: str | None = None) -> list[AuditEntry]:
        """Oldest first. `who` is a username or a team's name."""
        return self._every(AuditEntry, "/audit", action=action, who=who)

    def submissions(self, *, round: str | None = None, track: str | None = None) -> list[SubmissionSummary]:
        return self._every(SubmissionSummary, "/submissions", round=round, track=track)

    def lookalikes(self, *, round: str | None = None, track: str | None = None) -> list[Lookalike]:
        return self._every(Lookalike, "/lookalikes", round=round, track=track)

    def disqualify(self, submission_id: int, reason: str) -> SubmissionInfo:
        path, body = f"/submissions/{self._own(submission_id)}/disqualification", {"disqualified": True}
        return self._site.call(SubmissionInfo, "PUT", path, json=body | {"reason": reason})

    def reinstate(self, submission_id: int, reason: str = "") -> SubmissionInfo:
        path, body = f"/submissions/{self._own(submission_id)}/disqualification", {"disqualified": False}
        return self._site.call(SubmissionInfo, "PUT", path, json=body | {"reason": reason or NO_REASON})

    def cancel(self, submission_id: int, reason: str = "") -> SubmissionInfo:
        return self._site.post(SubmissionInfo, f"/submissions/{self._own(submission_id)}/cancel", reason=reason)

    def retry(self, submission_id: int) -> SubmissionInfo:
        return self._site.post(SubmissionInfo, f"/submissions/{self._own(submission_id)}/retry")

    def retry_failed(self) -> Outcome:
        return self._do("POST", "/retry")

    def download(self, name: str, path: str | PathLike[str]) -> None:
        """`name` is `folder.zip`, or `standings` or `submissions` with `.csv` or `.json`."""
        if name == "folder.zip":
            self._download("/folder", Path(path))
        else:
            Path(path).write_bytes(transfers.fetch(self._site, f"{self._path}/exports/{quote(name, safe='')}"))

    def _own(self, submission_id: int) -> int:
        """Ids run through the whole site, so a mistyped one could be of another challenge that you organize."""
        home = self._site.get(SubmissionInfo, f"/submissions/{as_id(submission_id)}").challenge
        if home != self.name and home != self._get(ChallengeSummary, "").name:  # It may have been renamed.
            raise Refused(f"Submission {submission_id} was sent to {home}, and not to {self.name}.")
        return submission_id
