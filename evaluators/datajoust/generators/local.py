"""Models that stay loaded in the worker's own process. Only safetensors are read, and no remote code is run."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from datajoust.generators import Generator, GeneratorError, Output, Request, plain_png


def _device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def _image_precision() -> Any:
    """Half of the memory on a GPU. Most processors are slow at anything shorter than float32."""
    import torch

    if _device() != "cuda":
        return torch.float32
    return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16


class _LocalModel(Generator):
    revision: str | None = None  # The branch, tag or commit to load.

    def _named(self, settings_file: str) -> str:
        """With the commit that was loaded, for a model from the hub."""
        from huggingface_hub import try_to_load_from_cache

        found = Path(self.model).is_dir() or try_to_load_from_cache(self.model, settings_file, revision=self.revision)
        return f"{self.model}@{Path(found).parent.name}" if isinstance(found, str) else self.model


class ChatModel(_LocalModel):
    medium = "text"

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        options = {"revision": self.revision, "trust_remote_code": False}
        precision = "auto" if _device() == "cuda" else "float32"  # Most processors are slow at anything shorter.
        network = transformers.AutoModelForCausalLM.from_pretrained(
            self.model, use_safetensors=True, dtype=precision, **options
        )
        return network.to(_device()).eval(), transformers.AutoTokenizer.from_pretrained(self.model, **options)

    def load(self) -> None:
        _ = self._parts

    def generate(self, request: Request) -> Iterator[Output]:
        import torch

        if request.image:
            raise GeneratorError("A transformers generator cannot look at images.")
        network, tokenizer = self._parts
        # Typed as text, a control token would let a prompt write the system's or the assistant's turn.
        prompt = request.prompt
        for token in tokenizer.get_added_vocab():
            prompt = prompt.replace(token, f"{token[0]}\N{ZERO WIDTH SPACE}{token[1:]}") if token.strip() else prompt
        messages = [{"role": "system", "content": request.system}] if request.system else []
        messages.append({"role": "user", "content": prompt})
        given = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
        ).to(network.device)
        options: dict[str, Any] = {"max_new_tokens": request.max_tokens, "do_sample": bool(request.temperature)}
        options |= {"temperature": request.temperature} if request.temperature else {}
        name = self._named("config.json")
        for seed in range(request.seed, request.seed + request.count):
            torch.manual_seed(seed)
            with torch.inference_mode():
                tokens = network.generate(**given, **options)[0, given["input_ids"].shape[1] :]
            text = tokenizer.decode(tokens, skip_special_tokens=True)
            yield Output(name, text, seed=seed, is_cut_short=len(tokens) >= request.max_tokens)


class ImagePipeline(_LocalModel):
    medium = "image"

    @cached_property
    def _pipeline(self) -> Any:
        import diffusers

        diffusers.utils.logging.disable_progress_bar()
        pipeline = diffusers.AutoPipelineForText2Image.from_pretrained(
            self.model, revision=self.revision, use_safetensors=True, dtype=_image_precision()
        )
        pipeline.set_progress_bar_config(disable=True)
        return pipeline.to(_device())

    def load(self) -> None:
        _ = self._pipeline

    def generate(self, request: Request) -> Iterator[Output]:
        import diffusers
        import torch

        diffusers.utils.logging.set_verbosity_error()  # Its warning about a long prompt quotes the prompt.
        options = {"width": request.size, "height": request.size}
        options |= {"num_inference_steps": request.steps} if request.steps else {}
        for seed in range(request.seed, request.seed + request.count):
            made = self._pipeline(request.prompt, generator=torch.Generator().manual_seed(seed), **options)
            is_refused = any(getattr(made, "nsfw_content_detected", None) or [])
            image = None if is_refused else plain_png(made.images[0])
            yield Output(self._named("model_index.json"), image=image, seed=seed, is_refused=is_refused)
