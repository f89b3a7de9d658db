import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import datajoust
from datajoust.data import pretrained
from datajoust.prepare.embedders.networks import ImageModel, SentenceModel, SpeechModel
from datajoust.prepare.images import prepare_images
from datajoust.prepare.table import prepare_table
from tests.support import require, require_module


@pytest.fixture(autouse=True)
def _with_the_extra_and_no_restriction(monkeypatch):
    require_module("transformers")
    monkeypatch.setattr(pretrained, "_allowed", None)


@pytest.fixture
def model(tmp_path):
    """A folder as transformers writes one, of a very small network."""
    from transformers import ViTConfig, ViTModel

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    ViTModel(ViTConfig(image_size=16, patch_size=8, **sizes)).save_pretrained(folder := tmp_path / "model")
    reader = {"image_processor_type": "ViTImageProcessor", "size": {"height": 16, "width": 16}}
    (folder / "preprocessor_config.json").write_text(json.dumps(reader))
    return folder


@pytest.fixture
def challenge(model, tmp_path):
    for colour in ("red", "blue"):
        (tmp_path / "photos" / colour).mkdir(parents=True)
        for number in range(15):
            image = Image.new("RGB", (16, 16), colour)
            image.paste("white", (number, 0, number + 1, 16))
            image.save(tmp_path / "photos" / colour / f"{number}.png")
    prepare_images(tmp_path / "photos", tmp_path / "c", embedder=str(model), benchmark="creation", assess=False)
    return tmp_path / "c"


def test_only_the_models_that_the_operator_allows_are_loaded(challenge, model):
    track = datajoust.load(challenge).track()
    sample, revision = track.baseline("random"), track.spec.embedder.parameters["revision"]
    assert {"torch", "transformers"} <= set(track.description.requirements)
    for allowed in ([f"{model}/"], ["facebook/dinov2-small", f"{model}@{revision}"]):
        pretrained.allow_only(allowed)
        assert datajoust.check(challenge) == []
        assert track.evaluate(sample).score == 1
    for allowed in ([], [str(model.parent)], [f"{model}@{'0' * 64}"]):
        pretrained.allow_only(allowed)
        with pytest.raises(datajoust.InvalidChallenge, match="DATAJOUST_ALLOWED_MODELS"):
            track.evaluate(sample)
    shutil.rmtree(model)
    assert [problem.rule for problem in datajoust.check(challenge)] == ["model-not-allowed"]


def test_a_folder_that_has_changed_is_not_the_recorded_model(model):
    embedder = ImageModel.pinned(str(model))
    (model / "preprocessor_config.json").write_text("{}")
    with pytest.raises(datajoust.InvalidChallenge, match="files have changed"):
        embedder.load()


def test_neither_pickles_nor_a_models_own_code_are_run(model, tmp_path):
    (model / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    custom = {"model_type": "custom", "auto_map": {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}}
    (model / "config.json").write_text(json.dumps(custom))
    with pytest.raises(datajoust.InvalidChallenge, match="custom code"):
        ImageModel.pinned(str(model)).load()
    assert not (tmp_path / "ran").exists()
    (model / "model.safetensors").rename(model / "pytorch_model.bin")
    with pytest.raises(datajoust.InvalidChallenge, match=r"model\.safetensors"):
        ImageModel.pinned(str(model)).load()


def test_a_model_of_another_medium_is_refused(model):
    with pytest.raises(datajoust.InvalidChallenge, match="cannot"):
        SpeechModel.pinned(str(model)).embed_batch([np.ones(8000, dtype=np.float32)])


def test_a_clips_vector_does_not_depend_on_the_others_in_its_batch():
    word, speech = (np.sin(np.arange(count, dtype=np.float32) / pitch) for count, pitch in ((300, 3), (80_000, 9)))
    together = SpeechModel.pinned().embed_batch([speech, word])
    assert together[1] == pytest.approx(SpeechModel.pinned().embed_batch([word])[0], abs=1e-4)
    assert np.linalg.norm(together[0] - together[1]) > 1


def test_a_sentence_model_knows_words_that_the_training_set_lacks(tmp_path):
    subjects = {
        "animal": "dog cat horse rabbit tiger goat zebra mouse",
        "food": "bread soup pasta cake rice salad pizza stew",
    }
    lines = [
        f"{start} the {word},{label}"
        for label, words in subjects.items()
        for word in words.split()
        for start in ("I saw", "Look at", "We like")
    ]
    (tmp_path / "t.csv").write_text("\n".join(["text,label", *lines]))
    prepare_table(
        tmp_path / "t.csv", tmp_path / "c", embedder="sentence-model", benchmark="creation", seed=1, assess=False
    )
    track = datajoust.load(tmp_path / "c").track()
    assert track.spec.embedder.parameters == SentenceModel.pinned().model_dump()
    own = {"animal": ["a puppy", "a lion", "sheep", "a donkey"], "food": ["noodles", "a sandwich", "pie", "curry"]}
    assert track.evaluate([({"text": text}, label) for label in own for text in own[label]]).score > 0.85
    embedder = track.spec.embedder.build()
    assert embedder.embed_batch(["pie", "a far longer text"])[0] == pytest.approx(
        embedder.embed_batch(["pie"])[0], abs=1e-5
    )


WITH_TORCHVISION = """
import sys, numpy, torchvision
from PIL import Image
from datajoust.prepare.embedders.networks import ImageModel
numpy.save(sys.argv[3], ImageModel.pinned(sys.argv[1]).embed_batch([Image.open(sys.argv[2])]))
"""


@pytest.mark.thorough
def test_vectors_are_the_same_where_torchvision_is_installed(model, tmp_path):
    require(folder := os.environ.get("TEST_TORCHVISION"), "TEST_TORCHVISION, a folder into which that is installed")
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (53, 37, 3), np.uint8))
    image.save(tmp_path / "a.png")
    path = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-c", WITH_TORCHVISION, model, tmp_path / "a.png", tmp_path / "a.npy"]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, check=True)
    assert (np.load(tmp_path / "a.npy") == ImageModel.pinned(str(model)).embed_batch([image])).all()
