"""A linear forecast for a network to correct. Least squares finds it more exactly than gradient steps would."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from ..processing.core.inference.card import Card
from .samples import Batch

_PENALTY = 1e-3


class LinearPart(nn.Module):
    def __init__(self, card: Card, lags: int) -> None:
        super().__init__()
        time, names = card.sequencing, card.features
        self.targets, self.days = card.targets, slice(max(time.window - lags, 0), time.window)
        self.columns = [names.index(f"{channel.name}:{channel.transform}") for channel in card.inputs]
        self.required = [column for column, own in zip(self.columns, card.inputs, strict=True) if not own.optional]
        self.optional = [column for column in self.columns if column not in self.required]
        width = self._predictors(torch.zeros(1, time.window, len(names))).shape[1]
        self.weights: Tensor
        self.register_buffer("weights", torch.zeros(width, time.horizon * len(self.targets)))

    def _predictors(self, window: Tensor) -> Tensor:
        """The required inputs come twice, because they count differently when the optional ones are missing."""
        required, optional = window[:, self.days, self.required].flatten(1), window[:, self.days, self.optional]
        share = (optional[:, -1] != 0).sum(1, keepdim=True) / max(len(self.optional), 1)
        return torch.cat([required, required * share, optional.flatten(1)], 1)

    def forward(self, window: Tensor) -> Tensor:
        return (self._predictors(window) @ self.weights).reshape(window.shape[0], -1, len(self.targets))

    def fit(self, batches: Iterable[Batch]) -> None:
        pairs = [(self._predictors(own.window), own.truth[:, :, self.targets].flatten(1)) for own in batches]
        x, y = (torch.cat(part).double() for part in zip(*pairs, strict=True))
        whole = x.T @ x
        for column, outcome in enumerate(y.T):
            unknown = x[outcome.isnan()]
            gram = whole - unknown.T @ unknown
            penalty = torch.diag(_PENALTY * gram.diagonal() + 1e-6)
            self.weights[:, column] = torch.linalg.solve(gram + penalty, x.T @ outcome.nan_to_num())
