"""A temporal convolutional network: residual causal convolutions whose dilation doubles until it spans the window."""

from torch import Tensor, nn

from ...processing.core.models.card import Card
from . import Network, zero_init_linear


class Tcn(Network):
    def __init__(self, card: Card, *, width: int = 64, dropout: float = 0.3) -> None:
        super().__init__(card)
        self.embed = nn.Conv1d(self.features, width, 1)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.ConstantPad1d((2 * 2**level, 0), 0),
                nn.Conv1d(width, width, 3, dilation=2**level),
                nn.ReLU(),
                nn.Dropout(dropout),
            )
            for level in range(max((self.window // 2).bit_length(), 1))
        )
        self.head = zero_init_linear(width, self.horizon * len(self.targets))

    def forward(self, window: Tensor) -> Tensor:
        steps = self.embed(window[:, : self.window].transpose(1, 2))
        for block in self.blocks:
            steps = steps + block(steps)
        return self.head(steps[:, :, -1]).reshape(-1, self.horizon, len(self.targets))
