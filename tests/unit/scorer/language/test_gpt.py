import numpy as np
import pytest

from datajoust.core.errors import InvalidChallenge, Rejected
from datajoust.data.raw import Documents
from datajoust.models import Rows
from datajoust.models.context import NO_CONTEXT, Context
from datajoust.models.networks.gpt import Gpt
from tests.support import require_module
from tests.support.networks import Stopped, Store, stopping_at
from tests.support.texts import SMALLEST, documents

POEMS, TESTED = documents("poems", 12), documents("poems", 3, seed=1)


@pytest.fixture(autouse=True)
def _torch(monkeypatch):
    require_module("torch")
    monkeypatch.setattr("datajoust.data.pretrained._allowed", None)


def rows_of(texts):
    return Rows(np.zeros((len(texts), 1)), decoded=Documents.of([text.encode() for text in texts]))


def bits(texts, tested=TESTED, context=NO_CONTEXT, seeds=(0,), **parameters):
    predict = Gpt(**SMALLEST | parameters).train(rows_of(texts), np.empty((len(texts), 0)), seeds, context)
    return predict(rows_of(tested), False).labels


def test_it_learns_the_text_that_it_is_given():
    size = sum(map(len, TESTED))
    assert bits(POEMS).sum() / size < 4 < 6 < bits(documents("news", 12)).sum() / size


def test_every_byte_is_counted_once():
    """Untrained, it needs about 8 bits for each."""
    tested = ["a", "\N{SNOWMAN}", "x" * 15, "x" * 16, "x" * 17, "\N{SNOWMAN}" * 100]
    per_byte = bits(POEMS, tested, steps=1, rate=1e-9)[0] / [len(text.encode()) for text in tested]
    assert per_byte == pytest.approx(8, abs=2)


def test_its_bits_are_those_of_a_code_that_could_be_decoded():
    """If it saw the byte that it predicts, the chances of all next bytes would add up to more than 1."""
    start = POEMS[0][:21]
    before, *after = bits(POEMS, [start, *(start + chr(value) for value in range(1, 128))])[0]
    assert 0.9 < np.exp2(before - np.array(after)).sum() <= 1


def test_no_document_helps_another():
    assert bits(POEMS, TESTED[1:2])[0, 0] == pytest.approx(bits(POEMS)[0, 1], rel=1e-5)


def test_row_order_changes_no_bit_and_a_seed_does():
    first, second = bits(POEMS, seeds=[0, 1])
    assert bits(POEMS[::-1])[0].tolist() == first.tolist() != second.tolist()


def test_more_text_buys_no_more_steps():
    for texts in (["a"], POEMS * 50):
        bits(texts, context=Context(report=(steps := []).append))
        assert len(steps) == SMALLEST["steps"]


def test_a_stopped_fit_resumes_to_the_same_bits():
    with pytest.raises(Stopped):
        bits(POEMS, context=stopping_at(8, store := Store()))
    resumed = bits(POEMS, context=Context(report=(steps := []).append, checkpoints=store))
    assert (steps[0].step, resumed.tolist()) == (8, bits(POEMS).tolist())


def test_a_loss_that_diverges_is_an_ending():
    with pytest.raises(Rejected, match=r"training diverged at step \d+ of 12"):
        bits(POEMS, rate=1e6)


def test_a_preset_is_shorter_for_a_pretrained_model():
    continued = {"pretrained": "a/b", "revision": "0" * 40}
    assert Gpt(preset="small", **continued).steps < Gpt(preset="small").steps
    assert Gpt(preset="small", steps=7, **continued).steps == 7
    with pytest.raises(ValueError, match="both"):
        Gpt(pretrained="a/b")


def saved_model(folder, kind):
    require_module("transformers")
    import tokenizers
    import torch
    import transformers

    (learner := tokenizers.ByteLevelBPETokenizer()).train_from_iterator(POEMS, 300, special_tokens=["<end>"])
    transformers.PreTrainedTokenizerFast(tokenizer_object=learner._tokenizer, eos_token="<end>").save_pretrained(folder)
    sizes = {"vocab_size": 300, "hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **sizes, initializer_range=0.2)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return Gpt.parameters_for("text", str(folder))


def test_a_pretrained_model_is_continued_whole_or_with_lora(tmp_path):
    given = saved_model(tmp_path, "gpt2")
    untrained = bits(POEMS, **given, steps=1, tuning_rate=1e-9).sum()
    for lora in (0, 4):
        first, again = bits(POEMS, seeds=[0, 0], **given, lora=lora, tuning_rate=0.02)
        assert first.tolist() == again.tolist()
        assert first.sum() < 0.97 * untrained


def test_a_pretrained_model_that_looks_ahead_is_refused(tmp_path):
    with pytest.raises(InvalidChallenge, match="looks ahead"):
        bits(POEMS, **saved_model(tmp_path, "bert"))
