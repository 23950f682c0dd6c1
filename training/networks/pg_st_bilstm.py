"""PG-ST-BiLSTM: Transformer encoder blocks, two bidirectional LSTMs, and a loss on the month-to-month changes."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from ...processing.core.models.card import Card
from ..batch import Batch
from ..linear_part import least_squares
from . import Network, mean_square, zero_init_linear
from .lstm import RecurrentStack


class EncoderBlock(nn.Module):
    """Self-attention and a feed-forward layer, each normalised first, over steps by samples by features."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        if width % heads:
            raise ValueError(f"width ({width}) must be a multiple of heads ({heads})")
        self.heads, self.depth = heads, width // heads
        self.norm, self.project, self.merge = nn.LayerNorm(width), nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, steps: Tensor) -> Tensor:
        # As one matrix, each layer is exported as one Gemm.
        count, rows = steps.shape[0], steps.flatten(0, 1)
        query, key, value = (
            part.reshape(count, -1, self.depth).transpose(0, 1) for part in self.project(self.norm(rows)).chunk(3, -1)
        )
        attended = (query @ key.transpose(1, 2) * self.depth**-0.5).softmax(-1) @ value
        rows = rows + self.merge(attended.transpose(0, 1).reshape(rows.shape))
        return (rows + self.feed(rows)).reshape(steps.shape)


class PgStBiLstm(Network):
    """The defaults are the paper's sizes. `alpha` weighs the values' error against their first differences'."""

    def __init__(
        self,
        card: Card,
        *,
        width: int = 8,
        heads: int = 8,
        blocks: int = 2,
        units: tuple[int, ...] = (64, 32),
        dropout: float = 0.3,
        alpha: float = 0.85,
        skip: bool = False,
        fit_last_step: bool = False,
    ) -> None:
        super().__init__(card)
        self.alpha, outputs = alpha, self.horizon * len(self.targets)
        self.fit_last_step = fit_last_step
        self.embed = nn.Linear(self.features, width)
        self.position = nn.Parameter(0.1 * torch.randn(self.window, 1, width))
        self.blocks = nn.Sequential(*(EncoderBlock(width, heads) for _ in range(blocks)))
        self.recurrent = RecurrentStack(width, units, dropout, bidirectional=True)
        self.head = zero_init_linear(self.recurrent.width, outputs)
        # The linear part of the answer need not pass through a small network.
        self.skip = nn.Parameter(torch.zeros(outputs, self.window, self.features)) if skip else None

    @torch.no_grad()
    def prepare(self, batches: Iterable[Batch]) -> None:
        """`fit_last_step` regresses what the network leaves on each input's last value, for little data."""
        if self.fit_last_step and self.skip is not None:
            pairs = [
                (batch.window[:, self.window - 1], batch.truth[:, :, self.targets] - self.eval()(batch.window))
                for batch in batches
            ]
            x, y = (torch.cat(part).flatten(1) for part in zip(*pairs, strict=True))
            columns = self.card.value_columns
            self.skip[:, -1, columns] += least_squares(x[:, columns], y).T

    def forward(self, window: Tensor) -> Tensor:
        past = window[:, : self.window]
        answer = self.head(self.recurrent(self.blocks(self.embed(past.transpose(0, 1)) + self.position))[1])
        if self.skip is not None:
            answer = answer + past.flatten(1) @ self.skip.flatten(1).T
        return answer.reshape(-1, self.horizon, len(self.targets))

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        errors = self(batch.window) - batch.truth[:, :, self.targets]
        changes = mean_square(errors.diff(dim=1))
        return {"prediction": self.alpha * mean_square(errors), "physics": (1 - self.alpha) * changes}
