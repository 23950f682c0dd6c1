"""The air-temperature DNN: a place's predictors to its temperature. One hidden layer makes it the BPNN."""

from collections.abc import Iterable, Sequence
from typing import ClassVar, Literal

import numpy as np
import torch
from torch import Tensor, nn

from ...processing.core.models.card import Card
from ..batch import Batch
from ..linear_part import least_squares
from . import Network, mean_square, zero_init_linear

# A region's few stations only nudge what all the stations have found.
_REGIONAL_PENALTY = 0.1


class Dnn(Network):
    """It works in physical units. `used` marks the predictors that it may see, and the others can be anything."""

    kind: ClassVar = "static"

    def __init__(
        self,
        card: Card,
        used: np.ndarray,
        *,
        layers: tuple[int, ...] = (128, 128, 128, 128),
        dropout: float = 0.1,
        activation: Literal["relu", "sigmoid"] = "relu",
    ) -> None:
        super().__init__(card)
        predictors, self.deviation = card.predictors, card.first_target.deviation
        self.used = torch.from_numpy(used)
        self.centre = torch.tensor([(channel.low + channel.high) / 2 for channel in predictors])
        self.scale = torch.tensor([1 / channel.deviation for channel in predictors]) * self.used
        sizes, self.activation = [len(predictors), *layers], getattr(torch, activation)
        self.layers = nn.ModuleList([*map(nn.Linear, sizes, layers), zero_init_linear(sizes[-1], 1)])
        self.dropout = nn.Dropout(dropout)
        # The layers correct a linear regression, which carries on sensibly where they have seen no station.
        self.linear: Tensor
        self.register_buffer("linear", torch.zeros(len(predictors) + 1, 1))

    def prepare(self, batches: Iterable[Batch]) -> None:
        """Fits the linear part to what the layers leave, so that a network started from another fits its own region."""
        x, y = (torch.cat(part) for part in zip(*((batch.window, batch.truth) for batch in batches), strict=True))
        with torch.no_grad():
            terms = nn.functional.pad((x - self.centre) * self.scale, (0, 1), value=1)
            penalty = len(x) * (_REGIONAL_PENALTY if self.linear.any() else 1e-6)
            self.linear += least_squares(terms, y - self.eval()(x), share=0, penalty=penalty)

    def forward(self, predictors: Tensor) -> Tensor:
        return _answer(predictors, self.centre, self.tensors(), self.activation, self.dropout)

    def tensors(self) -> list[Tensor]:
        return [self.scale, self.linear, *(parameter.t() for parameter in self.layers.parameters())]

    def error(self, batch: Batch) -> Tensor:
        return mean_square(self(batch.window) - batch.truth)


def _answer(
    predictors: Tensor, centre: Tensor, tensors: Sequence[Tensor], activation: object, dropout: object
) -> Tensor:
    scale, linear, *layers = (tensor.to(predictors.device) for tensor in tensors)
    hidden = standard = (predictors - centre.to(predictors.device)) * scale
    for weight, bias in zip(layers[:-2:2], layers[1:-2:2], strict=True):
        hidden = dropout(activation(torch.addmm(bias, hidden, weight)))  # type: ignore[operator]
    return torch.addmm(layers[-1], hidden, layers[-2]) + torch.addmm(linear[-1], standard, linear[:-1])


class ByRegion(nn.Module):
    """The regions' networks as one graph. `region` picks whose weights a batch gets."""

    def __init__(self, networks: Sequence[Dnn]) -> None:
        super().__init__()
        self.centre, self.activation = networks[0].centre, networks[0].activation
        parts = zip(*(network.cpu().tensors() for network in networks), strict=True)
        self.stacks = nn.ParameterList(torch.stack(part).detach() for part in parts)

    def forward(self, predictors: Tensor, region: Tensor) -> Tensor:
        tensors = [stack[region[0]] for stack in self.stacks]
        return _answer(predictors, self.centre, tensors, self.activation, lambda hidden: hidden)

    def example(self, samples: int) -> dict[str, Tensor]:
        predictors = self.centre + torch.randn(samples, len(self.centre)) / self.stacks[0].max(0).values.clamp(min=1e-3)
        return {"predictors": predictors.detach(), "region": torch.tensor([samples % len(self.stacks[0])])}
