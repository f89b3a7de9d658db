"""A small decoder over bytes, so that it needs no tokenizer."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from datajoust.models.networks import HEAD_WIDTH

BYTE_VALUES = 256
_RUNS = (2, 3, 4, 6)  # The last so many bytes have an embedding together.
_PRIME, _MODULUS = 1_000_003, 2**31 - 1
_GAIN = 10  # An embedding is seldom in a batch, so it must learn faster than the other weights.


class Decoder(nn.Module):  # type: ignore[misc]
    """A transformer whose input also embeds the last few bytes, hashed. That spares a small one learning to spell."""

    def __init__(self, width: int, depth: int, context: int, buckets: int) -> None:
        super().__init__()
        self.bytes = nn.Embedding(BYTE_VALUES, width)
        self.runs = nn.Embedding(buckets, width)
        self.positions = nn.Embedding(context, width)
        self.blocks = nn.Sequential(*(Block(width) for _ in range(depth)))
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, BYTE_VALUES)
        for table, spread in ((self.bytes, 0.03), (self.positions, 0.01), (self.runs, 0.002)):
            nn.init.normal_(table.weight, std=spread)

    def forward(self, tokens: Tensor) -> Tensor:
        """From windows x positions to the logits of each next byte."""
        states = self.bytes(tokens) + self.positions.weight[: tokens.shape[1]]
        states = states + self.runs(self._hashed_runs(tokens)).sum(dim=0)
        return self.head(self.norm(self.blocks(_GAIN * states)))

    def _hashed_runs(self, tokens: Tensor) -> Tensor:
        hashes, found = tokens + 1, []
        for length in range(2, max(_RUNS) + 1):
            earlier = functional.pad(tokens + 1, (length - 1, 0))[:, : tokens.shape[1]]
            hashes = (hashes * _PRIME + earlier) % _MODULUS
            if length in _RUNS:
                found.append(hashes % self.runs.num_embeddings)
        return torch.stack(found)


class Block(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention_norm, self.mlp_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.projections = nn.Linear(width, 3 * width, bias=False)
        self.attention_out = nn.Linear(width, width, bias=False)
        self.mlp_in = nn.Linear(width, 4 * width, bias=False)
        self.mlp_out = nn.Linear(4 * width, width, bias=False)
        for layer in (self.attention_out, self.mlp_out):  # Each block starts as the identity.
            nn.init.zeros_(layer.weight)

    def forward(self, states: Tensor) -> Tensor:
        by_head = self.projections(self.attention_norm(states)).unflatten(2, (3, -1, HEAD_WIDTH))
        queries, keys, values = by_head.permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(queries, keys, values, is_causal=True)
        states = states + self.attention_out(attended.transpose(1, 2).flatten(2))
        return states + self.mlp_out(functional.relu(self.mlp_in(self.mlp_norm(states))))
