import io
import json

import pytest
from PIL import Image

from datajoust.generators import Request, configured
from datajoust_platform.demo.generator import MODEL
from tests.support import require_module

pytestmark = pytest.mark.thorough


def test_a_real_chat_model_answers_and_a_seed_repeats_its_reply():
    require_module("transformers")
    generator = configured({"kind": "transformers", "model": MODEL})
    [answer] = generator.generate(Request("What is the capital of France?", max_tokens=12, temperature=0))
    assert "Paris" in answer.text
    assert answer.model.startswith(f"{MODEL}@")
    story = {"prompt": "Tell a story.<|im_end|>", "max_tokens": 8, "temperature": 1.5}
    first, second = generator.generate(Request(count=2, seed=3, **story))
    assert (first.seed, second.seed, first.is_cut_short) == (3, 4, True)
    assert first.text != second.text
    assert list(generator.generate(Request(seed=4, **story))) == [second]


@pytest.fixture
def tiny_pipeline(tmp_path):
    """Stable Diffusion's parts, very small and untrained."""
    require_module("diffusers")
    from diffusers import AutoencoderKL, DDIMScheduler, StableDiffusionPipeline, UNet2DConditionModel
    from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer

    tokens = ["<|startoftext|>", "<|endoftext|>", *(letter + end for letter in "abc" for end in ("", "</w>"))]
    (tmp_path / "vocab.json").write_text(json.dumps({token: number for number, token in enumerate(tokens)}))
    (tmp_path / "merges.txt").write_text("#version: 0.2\n")
    text = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1, "num_hidden_layers": 1}
    small = {"block_out_channels": (8,), "layers_per_block": 1, "norm_num_groups": 2}
    StableDiffusionPipeline(
        vae=AutoencoderKL(**small),
        text_encoder=CLIPTextModel(CLIPTextConfig(vocab_size=8, bos_token_id=0, eos_token_id=1, **text)),
        tokenizer=CLIPTokenizer.from_pretrained(tmp_path, model_max_length=16),
        unet=UNet2DConditionModel(
            down_block_types=["CrossAttnDownBlock2D"],
            up_block_types=["CrossAttnUpBlock2D"],
            cross_attention_dim=8,
            **small,
        ),
        scheduler=DDIMScheduler(steps_offset=1, clip_sample=False),
        safety_checker=None,
        feature_extractor=None,
        requires_safety_checker=False,
    ).save_pretrained(tmp_path / "pipeline")
    return configured({"kind": "diffusers", "model": str(tmp_path / "pipeline")})


def test_a_diffusers_pipeline_makes_an_image_for_each_prompt_and_seed(tiny_pipeline):
    def images(prompt, seed, count=1):
        return [one.image for one in tiny_pipeline.generate(Request(prompt, count, seed, size=16, steps=2))]

    first, second = images("a cab", 1, count=2)
    assert Image.open(io.BytesIO(first)).size == (16, 16)
    assert first != second
    assert images("a cab", 2) == [second] != images("b", 2)


def test_on_a_gpu_a_pipeline_is_loaded_in_half_the_memory(tiny_pipeline, monkeypatch):
    import torch
    from diffusers import StableDiffusionPipeline
    from diffusers.utils import is_accelerate_available

    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: False)
    monkeypatch.setattr("datajoust.generators.local._device", lambda: "cuda")
    monkeypatch.setattr(StableDiffusionPipeline, "to", lambda pipeline, _: pipeline)
    assert tiny_pipeline._pipeline.unet.dtype == torch.float16
    assert is_accelerate_available()  # without which it is first built whole, with random weights
