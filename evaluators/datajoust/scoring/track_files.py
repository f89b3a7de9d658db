"""A track's files: who may see each, and which splits those at hand can score."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from datajoust.core.errors import Refused, listed, quoted
from datajoust.data.files import Files
from datajoust.folder.spec import TrackSpec, named_files
from datajoust.results import SPLITS, Split
from datajoust.scoring.benchmark import FileGroup


class TrackFiles(Files):
    def __init__(self, source: Files, spec: TrackSpec, groups: Iterable[FileGroup], *, in_kit: bool) -> None:
        self.source, self._spec, self._in_kit, groups = source, spec, in_kit, list(groups)
        if spec.model_image:
            splits = [split for group in groups for split in group.splits]
            groups.append(FileGroup([spec.model_image], splits, is_visible=True))
        self.hidden = {str(name) for group in groups if not group.is_visible for name in group.names}
        # What a method may be given. Participants get less where only their container sees the scored tasks.
        self.inputs = sorted({str(name) for group in groups if group.is_visible for name in group.names})
        self.by_split: dict[Split, list[str]] = {
            split: [name for group in needed for name in group.names]
            for split in SPLITS
            if (needed := [group for group in groups if split in group.splits])
        }

    # These two walk the whole spec, and most of the site's requests need neither.

    @cached_property
    def names(self) -> list[str]:
        return sorted({name for _, name in named_files(self._spec)})

    @cached_property
    def visible(self) -> list[str]:
        shown = {name for _, name in named_files(self._spec.shown())}
        return [name for name in self.inputs if name in shown]

    def has(self, name: str) -> bool:
        return self.source.has(name)

    def path(self, name: str) -> Path:
        return self.source.path(name)

    def sha256(self, name: str) -> str:
        return self.source.sha256(name)

    def why_absent(self, names: Sequence[str]) -> str:
        """Empty where all these files are at hand."""
        absent = [name for name in names if not self.has(name)]
        if self._in_kit and set(absent) - set(self.visible):
            return "its data is hidden, and stays on the site"
        if self._in_kit and absent:
            return f"the kit lacks {listed(absent, 3)}; download one with the data"
        return f"the folder lacks {listed(absent)}" if absent else ""

    @property
    def splits(self) -> list[Split]:
        """The splits whose files are at hand."""
        return [split for split, names in self.by_split.items() if all(map(self.has, names))]

    @property
    def kit_split(self) -> Split | None:
        """The one whose score a kit prints. None where it can only check a submission."""
        held = [split for split, names in self.by_split.items() if set(names) <= set(self.visible)]
        return "public" if "public" in held else "dev" if "dev" in held else None

    def require_split(self, name: str | None) -> Split:
        """Without a name: the public split where it can be scored here, else dev."""
        if not name and self._in_kit:
            name = self.kit_split or "public"
        elif not name:
            name = "dev" if "dev" in (held := self.splits) and "public" not in held else "public"
        for split, files in self.by_split.items():
            if split == name.casefold():
                if reason := self.why_absent(self.visible if self._in_kit else []) or self.why_absent(files):
                    others = f" These can be: {listed(self.splits)}." if self.splits else ""
                    raise Refused(f"The {split} split cannot be scored here: {reason}.{others}")
                return split
        if self._in_kit and self._spec.hides_tasks and name.casefold() in SPLITS:
            raise Refused(f"The {name} split cannot be scored here: its tasks are hidden, and stay on the site.")
        held_text = listed(self.by_split) or "none"
        raise Refused(f"Track {self._spec.name} has no {quoted(name)} split to score; it has {held_text}.")
