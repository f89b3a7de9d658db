"""Creation: upload a training set of your own, which a fixed embedder and a fixed model then learn from."""

from collections.abc import Iterable, Iterator, Sequence

from datajoust.benchmarks.creation import texts
from datajoust.benchmarks.creation.baselines import suited_to
from datajoust.benchmarks.creation.checks import check_track
from datajoust.benchmarks.creation.documents import FOR_DOCUMENTS, DocumentCreation
from datajoust.benchmarks.creation.reading import Upload, read_upload
from datajoust.benchmarks.creation.recipe import CreationRecipe
from datajoust.benchmarks.creation.scoring import score_upload
from datajoust.benchmarks.creation.spec import CreationSpec
from datajoust.benchmarks.creation.visible import VisibleTask, write_upload
from datajoust.data.archives import LARGEST, ORDINARY
from datajoust.data.submission import Submission
from datajoust.folder.spec import named_files
from datajoust.folder.validation import Finding
from datajoust.prepare.embedders import EMBEDDERS
from datajoust.results import Split
from datajoust.scoring.benchmark import Baselines, Benchmark, Description, FileGroup, Reading, Scores
from datajoust.scoring.roles import Overlap
from datajoust.scoring.track import Track


class Creation(Benchmark[CreationSpec, Upload]):
    title = "Creation"
    track_spec = CreationSpec
    modes = {"documents": DocumentCreation()}
    roles = (CreationRecipe(), FOR_DOCUMENTS, Overlap("Rows sent", Upload.fingerprints))

    def describe(self, spec: CreationSpec) -> Description:
        limits = ORDINARY if spec.medium == "table" else LARGEST
        needed = spec.providers(spec.metric)
        needed += {"images": ["pillow"], "audio": ["soundfile", "torch", "torchaudio"]}.get(spec.medium, [])
        if spec.embedder:
            needed += [*EMBEDDERS.provider(spec.embedder.name), *EMBEDDERS.get(spec.embedder.name).requirements]
        return Description(
            spec.objective_type.measures(spec.metric),
            texts.instructions(spec, limits),
            texts.facts(spec),
            limits,
            requirements=needed,
            gives_resamples=True,
            rejects_late=True,
            extra_seconds=spec.embedding_seconds if "transformers" in needed else 0,
            shows_training=True,
        )

    def files(self, spec: CreationSpec) -> Iterator[FileGroup]:
        task = spec.task
        shown = [name for location, name in named_files(task) if location[0] not in ("public", "private")]
        yield FileGroup(shown, list(task.tests), is_visible=True)
        yield from (FileGroup(rows.names, [split]) for split, rows in task.tests.items() if split != "dev")

    def check(self, track: Track[CreationSpec]) -> Iterable[Finding]:
        return check_track(track)

    def read(self, track: Track[CreationSpec], submission: Submission, splits: Sequence[Split]) -> Reading[Upload]:
        return read_upload(track, submission)

    def score(
        self, track: Track[CreationSpec], answers: dict[str, Upload], splits: Sequence[Split]
    ) -> dict[Split, Scores]:
        name = track.spec.task.name
        return {split: Scores({name: result}) for split, result in score_upload(track, answers[name], splits).items()}

    def baselines(self, spec: CreationSpec) -> Baselines:
        return Baselines(suited_to(spec), VisibleTask.of, write_upload, texts.STARTER)


benchmark = Creation()
