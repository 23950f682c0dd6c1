"""Chaotic-behaviour tracking: one MLP predicts every cell's next step, and a second draws a correction to add."""

from typing import ClassVar, Literal

import numpy as np
import torch
from torch import Tensor, nn

from ...processing.core.models.card import Card
from ..batch import Batch
from . import Network, mean_square, zero_init_linear
from .lstm import RecurrentStack


def _three_layers(inputs: int, width: int, dropout: float) -> nn.Sequential:
    sizes = (inputs, width, width)
    return nn.Sequential(
        nn.Flatten(), *(layer for size in sizes for layer in (nn.Dropout(dropout), nn.Linear(size, width), nn.ReLU()))
    )


class Tracking(Network):
    """`latent: 0` leaves the tracking out, and `body` swaps the first MLP for a recurrent baseline.

    With `own_steps`, a weighted sum of that many of each cell's latest values is added. All cells pass through the
    MLP's few units together, so alone it cannot even carry each cell's anomaly on to the next step.
    """

    kind: ClassVar = "grid"

    def __init__(
        self,
        card: Card,
        cells: np.ndarray,
        *,
        width: int = 128,
        latent: int = 32,
        dropout: float = 0.0,
        body: Literal["mlp", "gru", "lstm"] = "mlp",
        own_steps: int = 0,
    ) -> None:
        super().__init__(card)
        if self.horizon != 1 or len(self.targets) != 1:
            raise ValueError("it needs one target and a horizon of 1")
        self.noise, self.cell_count, count = latent, len(cells), int(cells.sum())
        self.cells: Tensor
        self.spread_out: Tensor
        self.register_buffer("cells", torch.from_numpy(np.flatnonzero(cells)))
        # Each cell's place among the outputs; those with no data take a 0 that is put after them.
        self.register_buffer("spread_out", torch.from_numpy(np.where(cells, np.cumsum(cells) - 1, count)))
        self.target_column = card.value_columns[self.targets[0]]
        each_step = self.features * count
        self.recurrent = (
            None if body == "mlp" else RecurrentStack(each_step, [width], dropout, cell=getattr(nn, body.upper()))
        )
        self.dependency = _three_layers(self.window * each_step, width, dropout) if body == "mlp" else None
        self.predict = zero_init_linear(width, count)
        self.own_steps = own_steps
        # They start as damped persistence, because a short training cannot move them far.
        self.own_weights = nn.Parameter(torch.eye(own_steps)[:, -1:] / 2) if own_steps else None
        if latent:
            self.encoder = _three_layers(self.window * each_step, width, dropout)
            self.mean, self.log_variance, self.decoder = (
                zero_init_linear(width, latent),
                zero_init_linear(width, latent),
                nn.Linear(latent, count),
            )

    def forward(self, window: Tensor, noise: Tensor | None = None) -> Tensor:
        answer = self._parts(window, noise)[0]
        return nn.functional.pad(answer, (0, 1))[:, self.spread_out][:, None, None]

    def _with_data(self, maps: Tensor) -> Tensor:
        """Samples by steps by each feature of the cells that have data."""
        if not torch.jit.is_tracing():
            return maps[..., self.cells].flatten(2)
        # ONNX Runtime picks whole rows several times quicker than along the last axis; PyTorch does not.
        return maps.flatten(0, 2).T[self.cells].T.reshape(-1, self.window, self.features * len(self.cells))

    def _parts(self, window: Tensor, noise: Tensor | None) -> tuple[Tensor, ...]:
        """The sum, then the drawn difference and its distribution. No noise draws the mean."""
        past = self._with_data(window[:, : self.window])
        predicted = self.predict(self.dependency(past) if self.dependency else self.recurrent(past.transpose(0, 1))[1])  # type: ignore[misc]
        if self.own_weights is not None:
            latest = window[:, self.window - self.own_steps : self.window, self.target_column][..., self.cells]
            predicted = predicted + (latest * self.own_weights).sum(1)
        if not self.noise:
            return (predicted,)
        state = self.encoder(past)
        mean, log_variance = self.mean(state), self.log_variance(state)
        difference = self.decoder(mean if noise is None else mean + (log_variance / 2).exp() * noise)
        return predicted + difference, difference, mean, log_variance

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        truth = batch.truth[:, 0, self.targets[0], self.cells]
        answer, *tracked = self._parts(batch.window, torch.randn(len(truth), self.noise, device=truth.device))
        losses = {"prediction": mean_square(answer - truth)}
        if tracked:
            difference, mean, log_variance = tracked
            change = truth - batch.window[:, self.window - 1, self.target_column, self.cells]
            losses["difference"] = mean_square(difference - change)
            # The paper sums its squared errors over the cells, and these are means.
            losses["divergence"] = (mean**2 + log_variance.exp() - log_variance - 1).sum(1).mean() / 2 / len(self.cells)
        return losses

    def example(self, samples: int) -> dict[str, Tensor]:
        window = torch.randn(samples, self.window + 1, self.features, self.cell_count)
        return {"window": window} | ({"noise": torch.randn(samples, self.noise)} if self.noise else {})
