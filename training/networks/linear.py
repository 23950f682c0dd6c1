"""Linear regression on the whole window."""

from torch import Tensor

from ...processing.core.models.card import Card
from . import Network, zero_init_linear


class Linear(Network):
    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self.head = zero_init_linear(self.window * self.features, self.horizon * len(self.targets))

    def forward(self, window: Tensor) -> Tensor:
        return self.head(window[:, : self.window].flatten(1)).reshape(-1, self.horizon, len(self.targets))
