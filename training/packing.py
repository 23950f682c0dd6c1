"""Runs a small LSTM on several samples in each row. ONNX Runtime's cost is mostly by the row, whatever its width."""

import torch
from torch import Tensor, nn

from .networks.lstm import RecurrentStack

_BEST_WIDTH = 32


class PackedLstm(nn.Module):
    """The same answers as `lstm`, from block-diagonal copies of its weights."""

    def __init__(self, lstm: nn.LSTM, copies: int) -> None:
        super().__init__()
        self.copies, self.units, self.directions = copies, lstm.hidden_size, 1 + lstm.bidirectional
        self.lstm = nn.LSTM(lstm.input_size * copies, lstm.hidden_size * copies, bidirectional=lstm.bidirectional)

        def repeated(gate: Tensor) -> Tensor:
            return torch.block_diag(*[gate] * copies) if gate.ndim == 2 else gate.repeat(copies)

        self.lstm.load_state_dict(
            {name: torch.cat([*map(repeated, weights.chunk(4))]) for name, weights in lstm.state_dict().items()}
        )

    def forward(self, steps: Tensor) -> tuple[Tensor, Tensor]:
        count, samples = steps.shape[:2]
        padded = torch.cat(
            [steps, steps.new_zeros(count, (self.copies - samples % self.copies) % self.copies, steps.shape[2])], 1
        )
        outputs, (hidden, _) = self.lstm(padded.reshape(count, -1, self.lstm.input_size))
        outputs = outputs.reshape(count, -1, self.directions, self.copies, self.units).transpose(2, 3)
        return (
            outputs.reshape(count, -1, self.directions * self.units)[:, :samples],
            hidden.reshape(self.directions, -1, self.units)[:, :samples],
        )


def pack_small_lstms(network: nn.Module) -> None:
    for stack in [module for module in network.modules() if isinstance(module, RecurrentStack)]:
        for index, layer in enumerate(stack.layers):
            if isinstance(layer, nn.LSTM) and (copies := _BEST_WIDTH // layer.hidden_size) > 1:
                stack.layers[index] = PackedLstm(layer, copies)
