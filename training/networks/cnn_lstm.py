"""CNN-LSTM: convolutions over each day's map, then LSTMs through each cell's days. It takes maps of any size."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from ...processing.core.cube.quantity import PRECIPITATION, is_temperature
from ...processing.core.models.card import Card
from ..batch import Batch
from . import Network, mean_square, zero_init_linear
from .lstm import RecurrentStack


class CnnLstm(Network):
    """No `filters` leaves an LSTM, and no `units` a CNN. `physics` weighs the physics-constrained variant's terms."""

    kind: ClassVar = "field"

    def __init__(
        self,
        card: Card,
        *,
        filters: tuple[int, ...] = (32, 32, 32),
        units: tuple[int, ...] = (128, 64),
        dropout: float = 0.3,
        bidirectional: bool = False,
        physics: float = 0.0,
    ) -> None:
        super().__init__(card)
        self.halo, self.physics, widths = len(filters), physics, [self.features, *filters]
        self.convolutions = nn.Sequential(
            *(
                layer
                for sizes in zip(widths, filters, strict=False)
                for layer in (nn.Conv2d(*sizes, 3, bias=False), nn.BatchNorm2d(sizes[1]), nn.ReLU())
            )
        )
        # The cell's own inputs go on beside what the convolutions make of its surroundings.
        width = self.features + widths[-1] * bool(filters)
        self.recurrent = RecurrentStack(width, units, dropout, bidirectional=bidirectional) if units else None
        summary = self.recurrent.width if self.recurrent else width * self.window
        self.head = zero_init_linear(summary + width, self.horizon * len(self.targets))
        self.present = [index for index, name in enumerate(card.features) if name.endswith(":present")]
        if not self.present:
            raise ValueError("an input needs the extra `present`, which tells land from sea and gaps")

    def forward(self, window: Tensor) -> Tensor:
        samples, days = window.shape[0], window[:, : self.window].transpose(0, 1).flatten(0, 1)
        inner = days[:, :, self.halo : -self.halo, self.halo : -self.halo] if self.halo else days
        maps = torch.cat([inner, self.convolutions(days)], 1) if self.halo else inner
        rows, columns = maps.shape[2:]
        cells = maps.permute(0, 2, 3, 1).reshape(self.window, -1, maps.shape[1])
        # Cells with nothing in their window keep the normal, and cost nothing. The first runs so that one always does.
        seen = cells[:, :, self.present].sum((0, 2)) > 0
        running = torch.cat([torch.ones_like(seen[:1]), seen[1:]]).nonzero()[:, 0]
        cells = cells[:, running]
        summary = self.recurrent(cells)[1] if self.recurrent else cells.transpose(0, 1).flatten(1)
        found = self.head(torch.cat([summary, cells[-1]], 1))
        answer = found.new_zeros(seen.shape[0], found.shape[1]).index_put((running,), found) * seen[:, None]
        return answer.reshape(samples, rows, columns, self.horizon, len(self.targets)).permute(0, 3, 4, 1, 2)

    def error(self, batch: Batch) -> Tensor:
        return self._prediction_error(self(batch.window) - batch.truth[:, :, self.targets])

    def _prediction_error(self, errors: Tensor) -> Tensor:
        """Later days are mostly noise, so lead k counts 1/k squared."""
        return mean_square(errors, torch.arange(1, self.horizon + 1, device=errors.device)[:, None, None, None] ** -2.0)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        answer = self(batch.window)
        errors = answer - batch.truth[:, :, self.targets]
        losses = {"prediction": self._prediction_error(errors)}
        for position, index in enumerate(self.targets if self.physics else ()):
            quantity, target_errors = self.card.inputs[index].standard_name, errors[:, :, position]
            if quantity == PRECIPITATION:
                dry = (batch.offset / batch.factor)[:, :, index].nan_to_num()
                losses["negative rain"] = self.physics * (-answer[:, :, position] - dry).relu().square().mean()
                losses["rain total"] = self.physics * target_errors.nan_to_num().mean((2, 3)).square().mean()
            elif is_temperature(quantity):
                losses["heat change"] = self.physics * mean_square(target_errors.diff(dim=1))
        return losses

    def example(self, samples: int) -> dict[str, Tensor]:
        # The export tells the axes apart by their lengths, so these must vary independently.
        sides = (2 * self.halo + 1 + rest for rest in (3 * samples % 7, 5 * samples % 11))
        return {"window": torch.randn(samples, self.window + self.horizon, self.features, *sides)}
