import gzip
import io
import json
import random
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import datajoust
from datajoust import Refused, Rejected
from datajoust.benchmarks.creation.documents import FOR_DOCUMENTS as CREATION
from datajoust.benchmarks.selection.documents import VisibleDocuments
from datajoust.benchmarks.selection.roles import merge_subsets
from datajoust.data.archives import pack
from datajoust.data.raw import Documents, write_documents
from datajoust.data.submission import Submission
from datajoust.prepare.text import prepare_text
from datajoust.scoring.containers.texts import example, instructions
from datajoust.scoring.roles import ContainerForm, input_members
from tests.support import editing, require_module, written
from tests.support.texts import SMALLEST, documents, json_lines, text_folder, write_texts

CAP = 3000


@pytest.fixture(scope="module", autouse=True)
def _torch():
    require_module("torch")


def prepared(source, folder, **options):
    prepare_text(source, folder, **{"parameters": SMALLEST, "cap": CAP, "seed": 0} | options)
    return datajoust.load(folder).track()


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return text_folder(tmp_path_factory.mktemp("text") / "source", count=80, code=["\N{SNOWMAN}" * 1001])


@pytest.fixture(scope="module")
def folder(source):
    prepared(source, source.parent / "challenge", target=["Poems"], parameters=SMALLEST | {"batch": 16})
    return source.parent / "challenge"


@pytest.fixture(scope="module")
def track(folder):
    return datajoust.load(folder).track()


def texts_of(track, name):
    return list(getattr(track.task(), name).raw.texts())


def test_the_command_reads_every_kind_of_file_and_says_what_it_left_out(cli, tmp_path):
    poems, news, code = (documents(name, 12) for name in ("poems", "news", "code"))
    files = {f"poems/deep/{n}.txt": poem.encode() for n, poem in enumerate(poems)}
    files |= {"poems/empty.txt": b"\n", "poems/photo.png": b"\x89PNG\0", "README.md": b"About it."}
    files |= {"news/a.jsonl.gz": gzip.compress(json_lines(news) + b"{\n")}
    pq.write_table(pa.table({"content": code}), buffer := io.BytesIO())
    Submission("all.zip", pack(files | {"code-00000-of-00001.parquet": buffer.getvalue()})).save(tmp_path / "source")
    run = cli("prepare", "text", tmp_path / "source", tmp_path / "new", "--json")
    report, track = json.loads(run.out), datajoust.load(tmp_path / "new").track()
    assert report["sources"] == ["code", "news", "poems"]
    assert report["left_out"] == {
        "README.md": "it describes the data",
        "news/a.jsonl.gz, line 13": "this line is not valid JSON",
        "poems/empty.txt": "the document is empty",
        "poems/photo.png": "on line 1, byte 0x89 is not UTF-8, so this has another encoding or is not text",
    }
    held = [text for name in ("pool", "dev", "public", "private") for text in texts_of(track, name)]
    assert sorted(held) == sorted(poems + news + code)
    assert track.model.bytes_seen <= 4 * track.spec.cap  # So little text gets fewer steps.
    assert set(track.evaluate(track.baseline("random")).tasks["text"].subgroups) == {"code", "news", "poems"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target", "poem"], 'no source "poem"; did you mean "poems"'),
        (["--cap", "10"], "The cap is in bytes"),
        (["--noise", "0.2"], "--noise: that is for text with labels"),
        (["--model", "finetune"], "Without --label this is for a language model"),
        (["--benchmark", "debugging"], "from text without --label; choose from creation, mixing, selection"),
        (["--column", "story"], 'code/0.jsonl, line 1: there is no column "story"'),
        (["--label", "stars"], 'No document has a label in the column "stars"'),
        (["--label", "stars", "--objective", "language"], "language is for `prepare text`, without --label"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_folder(cli, source, tmp_path, options, message):
    run = cli("prepare", "text", source, tmp_path / "new", *options)
    assert (run.code, message in run.err, (tmp_path / "new").exists()) == (1, True, False), run.err


def test_a_corrupt_file_stops_it(source, tmp_path):
    copy = shutil.copytree(source, tmp_path / "copy")
    (copy / "news/1.jsonl.gz").write_bytes(gzip.compress(json_lines(documents("news", 9, seed=1)))[:-20])
    with pytest.raises(Refused, match=r"news/1.jsonl.gz: this file is damaged or cut short"):
        prepared(copy, tmp_path / "new")


def test_labels_make_a_classification_challenge(tmp_path):
    texts, labels = documents("poems", 20) + documents("news", 20), ["poem"] * 20 + ["story"] * 20
    (tmp_path / "a.jsonl").write_bytes(json_lines(texts, meta=[{"kind": label} for label in labels]))
    files = {f"{label}/{n}.txt": text.encode() for n, (text, label) in enumerate(zip(texts, labels, strict=True))}
    Submission("all.zip", pack(files)).save(tmp_path / "files")
    for name, label in {"a.jsonl": "meta.kind", "files": "folder"}.items():
        track = prepared(tmp_path / name, tmp_path / label, label=label, cap=10, parameters={}, assess=False)
        assert track.task().classes == ["poem", "story"]
        assert track.evaluate(track.baseline("random")).score == 1


def test_the_datas_own_uids_are_the_ids(tmp_path):
    uids = [f"{number:032x}" for number in range(40)]
    (tmp_path / "a.jsonl").write_bytes(json_lines(texts := documents("poems", 40), uid=uids))
    track = prepared(tmp_path / "a.jsonl", tmp_path / "new")
    assert [texts[uids.index(one)] for one in track.task().pool.ids] == texts_of(track, "pool")


def test_the_cap_counts_bytes_and_not_characters(track):
    row = texts_of(track, "pool").index("\N{SNOWMAN}" * 1001)
    with pytest.raises(Rejected, match=r"^the documents have 3,003 bytes, and the cap is 3,000"):
        track.validate([track.task().pool.ids[row]])


def test_the_score_is_all_the_bits_over_all_the_bytes(source, tmp_path):
    track = prepared(source, tmp_path / "new").resampling()
    result = track.evaluate(track.baseline("random")).tasks["text"]
    rows = track.rows(track.task().spec.public)
    sizes = {name: rows.documents.sizes[np.array(rows.column("source")) == name].sum() for name in result.subgroups}
    weighted = sum(sizes[name] * one.score for name, one in result.subgroups.items()) / sum(sizes.values())
    assert result.score == pytest.approx(weighted)
    assert all(one.interval[0] < one.score < one.interval[1] for one in result.subgroups.values())


@pytest.mark.parametrize("name", ["dsir", "classifier"])
def test_a_baseline_that_looks_at_dev_finds_the_target_and_clearly_beats_random(track, name):
    chosen = track.baseline_method(name)(task := track.task().visible, np.random.default_rng(0))
    assert set(task.pool[chosen.rows].texts()) < set(documents("poems", 80))
    assert track.compare(track.baseline(name), track.baseline("random")).score.better == "first"


def chosen_by(track, name, texts):
    pool = Documents.of([text.encode() for text in texts])
    task = VisibleDocuments(3, np.ones(len(texts), int), pool, pool[:0])
    return sorted(track.baseline_method(name)(task, np.random.default_rng(0)).rows)


def test_the_filters_pass_over_near_copies_and_what_is_not_prose(track):
    poems = documents("poems", 3, words=200)
    first, *others = chosen_by(track, "minhash", [f"{poems[0]} {n}" for n in range(20)] + poems[1:])
    assert (first < 20, others) == (True, [20, 21])
    prose = [f"the {poem} and" for poem in poems]
    junk = ["the and", "the and " + "1234 " * 60, "the and more words\n" * 60, poems[0]] * 5
    assert chosen_by(track, "quality-rules", prose + junk) == [0, 1, 2]


def test_a_consensus_keeps_the_cap(track):
    entries = [track.baseline("random", seed) for seed in range(3)]
    answers = [track.benchmark.read(track, entry, ["dev"]).answers["text"] for entry in entries]
    merged = merge_subsets(track, track.task().spec, answers).answer
    assert 0.8 * CAP < track.task().pool.raw.sizes[merged.rows].sum() <= CAP


def test_the_kits_container_example_keeps_the_cap(track, tmp_path):
    given = track.benchmark.role(ContainerForm).task_input(track, track.task().spec)
    for member in input_members(track, "text", given, track.spec.container):
        (tmp_path / member.name).write_bytes(b"".join(member.chunks))
    assert all(f"`{path.name}`" in instructions(track) for path in tmp_path.iterdir())
    exec(example(track)["main.py"], scope := {"__name__": "method"})
    scope["INPUT"] = tmp_path
    _, *lines = scope["answer"](json.loads((tmp_path / "task.json").read_text()), random.Random(0))
    track.validate([one for [one] in lines])
    assert len(lines) > 5


def test_check_finds_hidden_text_and_empty_documents_in_the_pool(folder, track, tmp_path):
    copy, pool = shutil.copytree(folder, tmp_path / "copy"), texts_of(track, "pool")
    pool[:2] = ["", f"As they say: {texts_of(track, 'private')[0].upper()}"]
    write_documents(copy / "data/pool-raw.npy", copy / "data/pool-offsets.npy", map(str.encode, pool))
    assert sorted(problem.rule for problem in datajoust.check(copy)) == ["empty-document", "shared-rows"]


def test_a_loss_that_diverges_ends_the_command_with_its_cause(cli, folder, track, tmp_path):
    with editing(copy := shutil.copytree(folder, tmp_path / "copy")) as document:
        document["tracks"][0]["model"]["parameters"]["rate"] = 1e6
    run = cli("evaluate", copy, track.baseline("random").save(tmp_path / "mine.csv"), "--json")
    assert (run.code, "training diverged at step" in run.err) == (1, True)


# Uploads


@pytest.fixture(scope="module")
def creation(tmp_path_factory):
    return datajoust.load(written(write_texts, tmp_path_factory.mktemp("text") / "new", recipe=CREATION)).track()


def with_fillers(text):
    return " ".join(f"{word} zzz" if n % 8 == 7 else word for n, word in enumerate(text.split()))


DISGUISES = {
    "as it is": lambda text: [text],
    "restyled": lambda text: [text.upper().replace(" ", "-\N{ZERO WIDTH SPACE}")],
    "a part, in other text": lambda text: [f"{documents('news', 1, words=25)[0]} {text[:70]} and so on"],
    "chopped up": lambda text: [text[start : start + 45] for start in range(0, len(text) - 45, 45)],
    "with words put in": lambda text: [with_fillers(text)],
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_hidden_text_gains_nothing_in_an_upload(creation, disguise):
    """The cheapest cheat in creation is to send the hidden text."""
    honest = [texts_of(creation, "pool")[0], texts_of(creation, "dev")[0], *documents("poems", 1, seed=1)]
    copies = [part for text in texts_of(creation, "public")[:2] for part in DISGUISES[disguise](text)]
    cheated, fair = creation.evaluate(honest + copies), creation.evaluate(honest)
    assert cheated.score == fair.score
    assert len(cheated.tasks["text"].details["copies"].rows) == len(copies)
    assert cheated.without_confidential().tasks == fair.tasks


def test_an_upload_of_nothing_but_hidden_text_is_scored_and_not_told_so(creation):
    assert creation.evaluate(texts_of(creation, "public")).score > 7


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", json_lines(["One.", " "]), "a.jsonl, line 2: the document is empty"),
        ("a.txt", b"", "a.txt: the document is empty"),
        ("a.jsonl", b'{"text": "One."}\n{"text": "Tw', "line 2: this line is not valid JSON"),
        ("a.jsonl", json_lines(["\N{SNOWMAN}" * 300] * 3), "line 2: the submission holds more than the cap of 1,500"),
        ("a.jsonl", gzip.compress(json_lines(["One."]), mtime=0), "is not UTF-8"),
    ],
)
def test_a_faulty_upload_is_rejected_by_line(creation, name, content, message):
    with pytest.raises(Rejected, match=message):
        creation.validate(Submission(name, content))


def test_text_files_score_as_json_lines_do(creation):
    texts = documents("poems", 3, seed=1)
    files = Submission.of_files({f"{9 - n}.txt": f"{text}\r\n".encode() for n, text in enumerate(texts)})
    assert creation.evaluate(files).score == creation.evaluate(texts).score
