"""Train a language model on documents, and count the bits that it needs for others."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch.nn import functional

from datajoust.arrays import Floats, Ints
from datajoust.core.errors import InvalidChallenge, Problem, quoted
from datajoust.data import pretrained
from datajoust.data.documents.ngrams import Content
from datajoust.data.raw import Documents, form_of
from datajoust.models import Prediction, Rows
from datajoust.models.context import Context
from datajoust.models.networks.decoder import Decoder
from datajoust.models.networks.devices import mixed_precision, running, seeded
from datajoust.models.networks.fitting import batches
from datajoust.models.networks.loop import Trainer, adamw, by_content, diverged, fit_name

if TYPE_CHECKING:
    from datajoust.models.networks.gpt import Gpt

_PADDING = -100  # which PyTorch's loss passes over


class _Family(ABC):
    """What differs between a new network and a pretrained one."""

    start: int  # the token before each document
    dtype: type[np.integer[Any]]
    rate: float

    @abstractmethod
    def tokens(self, document: Content) -> Ints: ...

    @abstractmethod
    def network(self) -> Any: ...

    @abstractmethod
    def logits(self, network: Any, windows: Any) -> Any: ...

    def losses(self, network: Any, windows: Any) -> Any:
        """In nats, of every token but the first of each window."""
        logits, targets = self.logits(network, windows[:, :-1].clamp(min=0)), windows[:, 1:]
        losses = functional.cross_entropy(logits.flatten(0, 1).float(), targets.flatten(), reduction="none")
        return losses.view(targets.shape)


class _FromScratch(_Family):
    start, dtype = 0xFF, np.uint8  # UTF-8 never has this byte.

    def __init__(self, model: Gpt) -> None:
        self._model, self.rate = model, model.rate

    def tokens(self, document: Content) -> Ints:
        return np.frombuffer(bytes(document), np.uint8)

    def network(self) -> Any:
        return Decoder(self._model.width, self._model.depth, self._model.context, self._model.buckets)

    def logits(self, network: Any, windows: Any) -> Any:
        return network(windows)


class _Continued(_Family):
    dtype = np.int32

    def __init__(self, model: Gpt, name: str, revision: str) -> None:
        self._name, self._lora, self.rate = name, model.lora, model.tuning_rate
        with seeded(0):
            self._whole, self._tokenizer, _ = pretrained.load(name, revision, "AutoTokenizer", "AutoModelForCausalLM")
        marks = [one for one in (self._tokenizer.bos_token_id, self._tokenizer.eos_token_id) if one is not None]
        if not marks:
            raise self._unfit("has no token that starts or ends a text")
        if (longest := getattr(self._whole.config, "max_position_embeddings", model.context)) < model.context:
            raise self._unfit(f"reads at most {longest:,} tokens; lower `context`")
        self.start = marks[0]
        # BERT loads as a causal model too, and would read the token that it is to predict.
        with torch.inference_mode():
            one, other = self.logits(self._whole, torch.tensor([[self.start, 0], [self.start, 1]]))[:, 0]
        if not torch.allclose(one, other, atol=1e-4):
            raise self._unfit("looks ahead, so it is not a causal language model")

    def _unfit(self, fault: str) -> InvalidChallenge:
        return InvalidChallenge(Problem("model", f"the model {quoted(self._name)} {fault}"))

    def tokens(self, document: Content) -> Ints:
        """A document that spells out a special token gets no special token."""
        text = bytes(document).decode(errors="replace")
        return np.array(self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True), np.int32)

    def network(self) -> Any:
        from datajoust.models.networks.lora import add_lora, copy_to_tune  # Only this family needs transformers.

        network = copy_to_tune(self._whole, self._lora)
        if self._lora and not add_lora(network, self._lora):
            raise self._unfit("has no linear layers for LoRA; set `lora: 0` and a lower `tuning_rate`")
        return network

    def logits(self, network: Any, windows: Any) -> Any:
        return network(input_ids=windows, use_cache=False).logits


def _documents(rows: Rows) -> Documents:
    if not isinstance(raw := rows.raw(), Documents):
        raise InvalidChallenge(Problem("model", f"the fixed model cannot learn from {form_of(raw)}"))
    return raw


def _joined(family: _Family, documents: Documents, most: int) -> Ints:
    """The tokens of the first documents, end to end. No more are read than training will see."""
    stream, end = np.empty(most, family.dtype), 0
    for document in documents:
        stream[end] = family.start
        tokens = family.tokens(document)[: most - end - 1]
        stream[end + 1 : end + 1 + len(tokens)] = tokens
        if (end := end + 1 + len(tokens)) == most:
            break
    return stream[:end]


def _trained(family: _Family, model: Gpt, stream: Ints, seed: int, name: str, context: Context, device: Any) -> Any:
    with seeded(seed):
        network = family.network().to(device)
    windows_of, places = batches(-(-len(stream) // model.context), model.batch, seed), np.arange(model.context + 1)

    def loss(step: int, _: np.random.Generator) -> Any:
        windows = stream.take(windows_of(step)[:, None] * model.context + places, mode="wrap")
        return family.losses(network, torch.from_numpy(windows).to(device).long()).mean()

    optimizer = adamw(network.parameters(), family.rate, model.decay)
    Trainer(network, [optimizer], model.steps, seed, name, context, longest_gradient=1).run(loss)
    return network


def _windows(family: _Family, documents: Iterable[Content], length: int) -> Iterator[tuple[int, Ints]]:
    """Each with its document's number. Every token is predicted once, and no document sees another."""
    for number, document in enumerate(documents):
        tokens = np.concatenate([[family.start], family.tokens(document), np.full(length, _PADDING)])
        for start in range(0, len(tokens) - length - 1, length):
            yield number, tokens[start : start + length + 1]


def _bits(family: _Family, model: Gpt, networks: Sequence[Any], documents: Documents, device: Any) -> Floats:
    """Networks x documents."""
    nats, windows = np.zeros((len(networks), len(documents))), _windows(family, documents, model.context)
    while batch := list(islice(windows, model.batch)):
        numbers, tokens = map(np.array, zip(*batch, strict=True))
        for sums, network in zip(nats, networks, strict=True):
            with torch.inference_mode(), mixed_precision(device):
                losses = family.losses(network, torch.from_numpy(tokens).to(device).long())
            np.add.at(sums, numbers, losses.cpu().numpy().sum(axis=1, dtype=np.float64))
    if not np.isfinite(nats).all():
        raise diverged("in its last steps")
    return np.asarray(nats / np.log(2))


def train(model: Gpt, rows: Rows, seeds: Sequence[int], context: Context) -> Callable[[Rows, bool], Prediction]:
    documents, networks, one_at_a_time = _documents(rows), [], threading.Lock()
    order, hashed = by_content(map(bytes, documents))
    with running(model, context) as device:
        family = _Continued(model, *model.pretrained_model) if model.pretrained_model else _FromScratch(model)
        for seed in seeds:
            stream = _joined(family, documents[np.random.default_rng(seed).permutation(order)], model.tokens_seen)
            networks.append(_trained(family, model, stream, seed, fit_name(model, seed, hashed), context, device))

    def predict(test: Rows, with_scores: bool) -> Prediction:
        # The model's needs allow for one batch, and a tokenizer cannot be shared.
        with one_at_a_time, running(model, context):
            return Prediction(_bits(family, model, networks, _documents(test), device))

    return predict
