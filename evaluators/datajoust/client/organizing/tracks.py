"""A challenge's tracks, their versions, and rescoring. A version is its number, or the start of its hash."""

import time

from datajoust.client.records import Outcome, RankChange, RescoringInfo
from datajoust.client.records.tracks import Rollback, TrackSettings, TrackSummary, VersionInfo
from datajoust.client.topic import Topic, segment
from datajoust.core.errors import Refused


class Tracks(Topic):
    def tracks(self) -> list[TrackSummary]:
        return self._every(TrackSummary, "/tracks")

    def track_settings(self, track: str) -> str:
        """Its entry in `challenge.yaml`."""
        return self._get(TrackSettings, f"/tracks/{segment(track)}/settings").text

    def edit_track(self, track: str, text: str) -> Outcome:
        return self._do("PUT", f"/tracks/{segment(track)}/settings", {"text": text})

    def retire(self, track: str) -> Outcome:
        return self._do("POST", f"/tracks/{segment(track)}/retire")

    def restore_track(self, track: str) -> Outcome:
        return self._do("POST", f"/tracks/{segment(track)}/restore")

    def versions(self, track: str) -> list[VersionInfo]:
        """Newest first."""
        return self._every(VersionInfo, f"/tracks/{segment(track)}/versions")

    def discard(self, track: str, version: str | int) -> Outcome:
        return self._do("POST", f"/tracks/{segment(track)}/versions/{segment(version)}/discard")

    def rollback(self, track: str, version: str | int, *, wait: bool = False) -> Rollback:
        """A board with newer submissions is left `waiting` for their scores, unless you `wait`."""
        done = self._send(Rollback, "POST", f"/tracks/{segment(track)}/versions/{segment(version)}/rollback")
        while wait and done.waiting:
            name = done.waiting.pop(0)
            self.rescoring(track, round=name, wait=True)
            done.sentences.append(
                f"The board of {name} now shows version {self.switch(track, round=name).version[:12]}."
            )
            done.changed = True
        return done

    def rescore(self, track: str, *, round: str | None = None) -> RescoringInfo:
        """Start to score a board's submissions on the current version. The board stays as it is until `switch`."""
        return self._send(RescoringInfo, "POST", "/rescoring", round=round, track=track)

    def rescoring(self, track: str, *, round: str | None = None, wait: bool = False) -> RescoringInfo:
        """How far it has come. With `wait`, it answers when every submission is done."""
        state = self._get(RescoringInfo, "/rescoring", round=round, track=track)
        while wait and state.done < state.total:
            time.sleep(1)
            state = self._get(RescoringInfo, "/rescoring", round=round, track=track)
        return state

    def rank_changes(self, track: str, *, round: str | None = None, split: str | None = None) -> list[RankChange]:
        return self._every(RankChange, "/rescoring/changes", round=round, track=track, split=split)

    def switch(self, track: str, *, round: str | None = None, version: str | None = None) -> RescoringInfo:
        """`version` is the whole hash of the one that you previewed. By default it is the one being rescored on."""
        if not (version := version or self.rescoring(track, round=round).pending_version):
            raise Refused(f"{track} is not being rescored in that round.")
        return self._send(RescoringInfo, "POST", "/rescoring/switch", {"version": version}, round=round, track=track)

    def abandon(self, track: str, *, round: str | None = None) -> RescoringInfo:
        """Stop the rescoring. Its version is discarded too, unless another board uses it."""
        return self._send(RescoringInfo, "DELETE", "/rescoring", round=round, track=track)
