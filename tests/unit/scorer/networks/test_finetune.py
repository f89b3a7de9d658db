"""Tuning pretrained networks, which are very small and have random weights."""

import json
import re
from functools import partial

import numpy as np
import pytest

import datajoust
from datajoust.data import pretrained
from datajoust.data.raw import Documents
from datajoust.models import MODELS, Rows
from datajoust.models.context import Context
from datajoust.prepare.table import prepare_table
from datajoust.prepare.text import prepare_text
from tests.support import require_module
from tests.support.datasets import pictures
from tests.support.networks import Stopped, Store, stopping_at

SIZES = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 16}
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "ant", "bee", "fly", "a", "the", "small", "old", "red"]
LABELS = pictures(30)[1]


def _vit(transformers, folder):
    transformers.ViTModel(transformers.ViTConfig(image_size=16, patch_size=4, **SIZES)).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps({"image_processor_type": "ViTImageProcessor"}))
    return pictures(30)[0][..., None] * np.eye(3, dtype=np.uint8)[LABELS, None, None]  # red, green or blue


def _tones():
    return (9000 * np.sin(np.arange(4000) * 0.2 * 3.0 ** LABELS[:, None] + np.arange(30)[:, None])).astype(np.int16)


def _whisper(transformers, folder):
    each = {"layers": 1, "attention_heads": 1, "ffn_dim": 16}
    sizes = {f"{part}_{key}": value for part in ("encoder", "decoder") for key, value in each.items()}
    transformers.WhisperModel(transformers.WhisperConfig(d_model=16, init_std=0.1, **sizes)).save_pretrained(folder)
    transformers.WhisperFeatureExtractor().save_pretrained(folder)
    return _tones()


def _wav2vec(transformers, folder):
    convolutions = {"conv_dim": [8, 8], "conv_kernel": [10, 8], "conv_stride": [5, 8], "feat_extract_norm": "layer"}
    transformers.Wav2Vec2Model(transformers.Wav2Vec2Config(**convolutions, **SIZES)).save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    return _tones()


def _bert(transformers, folder):
    transformers.BertModel(transformers.BertConfig(vocab_size=len(WORDS), **SIZES)).save_pretrained(folder)
    transformers.BertTokenizer({word: number for number, word in enumerate(WORDS)}).save_pretrained(folder)
    return Documents.of([f"{'the ' * (row % 4)}{WORDS[5 + label]}".encode() for row, label in enumerate(LABELS)])


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Writes a model's folder, and gives raw rows for it."""
    require_module("transformers")
    import torch
    import transformers

    monkeypatch.setattr(pretrained, "_allowed", None)
    torch.manual_seed(0)
    return lambda write: Rows(np.zeros((30, 1)), decoded=write(transformers, tmp_path / "model"))


def finetune(medium, folder, **parameters):
    kind, recipe = MODELS.get("finetune"), {"steps": 25, "rate": 0.01, "head_rate": 0.05, "side": 8, "seconds": 0.25}
    return kind(**kind.parameters_for(medium, str(folder / "model")) | recipe | parameters)


@pytest.mark.parametrize(
    ("medium", "write", "lora"),
    [("images", _vit, 0), ("text", _bert, 2), ("audio", _whisper, 2), ("audio", _wav2vec, 0)],
)
def test_it_learns_and_resumes_with_the_same_bits(saved, tmp_path, medium, write, lora):
    rows, model, store = saved(write), finetune(medium, tmp_path, lora=lora), Store()
    expected = model.train(rows, LABELS, [1, 0])(rows, True)
    assert (expected.labels == LABELS).mean() > 0.9
    with pytest.raises(Stopped):
        model.train(rows, LABELS, [0], stopping_at(4, store))
    resumed = model.train(rows, LABELS, [0], Context(checkpoints=store))(rows, True)
    assert np.array_equal(resumed.scores[0], expected.scores[1])


def test_lora_trains_only_its_corrections_and_the_last_layer(saved, tmp_path):
    rows, store = saved(_vit), Store()
    finetune("images", tmp_path, steps=2, lora=2).train(rows, LABELS, [0], Context(checkpoints=store))
    from safetensors.numpy import load

    (tensors,) = map(load, store.saved.values())
    assert {name.split(".")[-2].split("/")[-1] for name in tensors if name != "done"} == {"down", "up", "head"}
    assert all(tensor.any() for tensor in tensors.values())


def test_a_model_of_another_medium_is_refused(saved, tmp_path):
    rows = saved(_vit)
    with pytest.raises(datajoust.InvalidChallenge, match="cannot be loaded"):
        finetune("text", tmp_path).train(Rows(rows.vectors, decoded=Documents.of([b"a"] * 30)), LABELS, [0])


@pytest.mark.parametrize(
    ("benchmark", "prepare"),
    [("selection", partial(prepare_text, label="label")), ("creation", partial(prepare_table, text=["text"]))],
)
def test_a_column_of_text_is_tuned_on_where_the_operator_allows_the_model(saved, tmp_path, benchmark, prepare):
    saved(_bert)
    starts = [f"{one} {two} {three}" for one in WORDS[8:10] for two in WORDS[10:] for three in WORDS[10:]]
    lines = [f"{start} {word},{word}" for start in starts for word in WORDS[5:8]]
    (tmp_path / "t.csv").write_text("\n".join(["text,label", *lines]))
    recipe = {"model": "finetune", "pretrained": str(tmp_path / "model"), "parameters": {"steps": 25, "rate": 0.02}}
    prepare(tmp_path / "t.csv", tmp_path / "c", benchmark=benchmark, seed=1, **recipe)
    track = datajoust.load(tmp_path / "c").track()
    assert re.findall(r"\b(side|seconds|tokens):", (tmp_path / "c/challenge.yaml").read_text()) == ["tokens"]
    own = [({"text": line[:-4]}, line[-3:]) for line in lines[:48]]
    sample = own if benchmark == "creation" else track.baseline("random")
    assert track.evaluate(sample, "dev").score > 0.8
    pretrained.allow_only([])
    assert [problem.rule for problem in datajoust.check(tmp_path / "c")] == ["model-not-allowed"]
    with pytest.raises(datajoust.InvalidChallenge, match="DATAJOUST_ALLOWED_MODELS"):
        track.evaluate(sample)
