"""Made-up text for the tests of language tracks. Each source has words of its own."""

import json

import numpy as np

from datajoust.data.documents.files import Document
from datajoust.models.networks.gpt import Gpt
from datajoust.prepare.corpus import Corpus
from datajoust.prepare.language import write_language
from datajoust.prepare.options import Options
from datajoust.prepare.sources.text_files import Found

LETTERS = {"poems": "aeilmnor", "news": "bcdfgstu", "code": "hjkpqvwx"}
SMALLEST = {"steps": 12, "batch": 4, "context": 16, "width": 32, "depth": 1, "buckets": 256, "rate": 0.02}


def documents(source, count, words=30, seed=0):
    rng = np.random.default_rng([seed, *source.encode()])
    own = np.random.default_rng(list(source.encode()))
    vocabulary = ["".join(own.choice(list(LETTERS[source]), own.integers(3, 8))) for _ in range(40)]
    return [" ".join(rng.choice(vocabulary, words + rng.integers(words))) + "." for _ in range(count)]


def json_lines(texts, **columns):
    records = ({"text": text} | {name: cells[n] for name, cells in columns.items()} for n, text in enumerate(texts))
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def text_folder(folder, count=40, **more):
    """A subfolder for each source. `more` are further documents, by source."""
    for source in LETTERS:
        (folder / source).mkdir(parents=True)
        (folder / source / "0.jsonl").write_bytes(json_lines(documents(source, count) + more.get(source, [])))
    return folder


def corpus_of(by_source, scratch, group=None):
    """From each source's documents: texts, or `Document`s."""
    found = (
        Found(f"{source}/0.jsonl", one if isinstance(one, Document) else Document(one, line), "root")
        for source, held in by_source.items()
        for line, one in enumerate(held, 1)
    )
    return Corpus.read(found, scratch, group, {})


def write_texts(writer, recipe, **parameters):
    """A challenge whose hidden text is all poems."""
    corpus = corpus_of({source: documents(source, 30, words=15) for source in LETTERS}, writer.root)
    options = Options(model="gpt", parameters=SMALLEST | parameters, target=["poems"], slice="source", cap=1500)
    write_language(writer, corpus, recipe, Gpt(**options.parameters), options, {})
