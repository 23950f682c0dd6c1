"""Stacked LSTMs, one-way or bidirectional, with or without attention over their steps."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ...processing.core.models.card import Card
from . import Network, zero_init_linear


class RecurrentStack(nn.Module):
    def __init__(
        self, width: int, units: Sequence[int], dropout: float, *, bidirectional: bool = False, cell: type = nn.LSTM
    ) -> None:
        super().__init__()
        widths = [width, *(count * (1 + bidirectional) for count in units)]
        self.layers = nn.ModuleList(
            cell(*sizes, bidirectional=bidirectional) for sizes in zip(widths, units, strict=False)
        )
        self.dropout, self.width = nn.Dropout(dropout), widths[-1]

    def forward(self, steps: Tensor) -> tuple[Tensor, Tensor]:
        """From steps by samples by features: the last layer's outputs, and its final state in each direction."""
        for layer in self.layers:
            steps, state = layer(steps)
            steps = self.dropout(steps)
        hidden = state[0] if isinstance(state, tuple) else state
        return steps, self.dropout(hidden.transpose(0, 1).flatten(1))


class Lstm(Network):
    def __init__(
        self,
        card: Card,
        *,
        units: tuple[int, ...] = (64, 32),
        dropout: float = 0.3,
        bidirectional: bool = False,
        attention: bool = False,
    ) -> None:
        super().__init__(card)
        self.recurrent = RecurrentStack(self.features, units, dropout, bidirectional=bidirectional)
        self.attention = nn.Linear(self.recurrent.width, 1) if attention else None
        self.head = zero_init_linear(self.recurrent.width * (1 + attention), self.horizon * len(self.targets))

    def forward(self, window: Tensor) -> Tensor:
        steps, last = self.recurrent(window[:, : self.window].transpose(0, 1))
        if self.attention:
            last = torch.cat([last, (self.attention(steps).softmax(0) * steps).sum(0)], 1)
        return self.head(last).reshape(-1, self.horizon, len(self.targets))
