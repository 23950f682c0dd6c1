"""A linear forecast for a network to correct. Least squares finds it more exactly than gradient steps would."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from ..processing.core.models.card import Card
from .batch import Batch
from .ridge import ridge_weights


class LinearPart(nn.Module):
    """`errors` is its RMSE in training, by lead and target: the size of what is left to correct."""

    def __init__(self, card: Card, lags: int) -> None:
        super().__init__()
        time, names = card.sequencing, card.features
        self.targets, self.days = card.targets, slice(max(time.window - lags, 0), time.window)
        self.columns = card.value_columns
        self.required = [column for index, column in enumerate(self.columns) if not card.inputs[index].optional]
        self.optional = [column for column in self.columns if column not in self.required]
        width = self._predictors(torch.zeros(1, time.window, len(names))).shape[1]
        self.weights: Tensor
        self.register_buffer("weights", torch.zeros(width, time.horizon * len(self.targets)))
        self.errors: Tensor
        self.register_buffer("errors", torch.ones(time.horizon, len(self.targets)))

    def _predictors(self, window: Tensor) -> Tensor:
        """The required inputs come twice, because they count differently when the optional ones are missing."""
        required, optional = window[:, self.days, self.required].flatten(1), window[:, self.days, self.optional]
        share = (optional[:, -1] != 0).sum(1, keepdim=True) / max(len(self.optional), 1)
        return torch.cat([required, required * share, optional.flatten(1)], 1)

    def forward(self, window: Tensor) -> Tensor:
        return (self._predictors(window) @ self.weights).reshape(window.shape[0], -1, len(self.targets))

    def fit(self, batches: Iterable[Batch]) -> None:
        pairs = [(self._predictors(batch.window), batch.truth[:, :, self.targets].flatten(1)) for batch in batches]
        x, y = (torch.cat(part) for part in zip(*pairs, strict=True))
        self.weights[:] = least_squares(x, y)
        self.errors[:] = (y - x @ self.weights).square().nanmean(0).sqrt().reshape(self.errors.shape)


def least_squares(x: Tensor, y: Tensor, **penalties: float) -> Tensor:
    """A ridge regression for each column of `y`, on the rows where it is known."""
    x, columns = x.double(), []
    whole = x.T @ x
    for outcome in y.double().T:
        unknown = x[outcome.isnan()]
        gram, moment = whole - unknown.T @ unknown, x.T @ outcome.nan_to_num()
        columns.append(torch.from_numpy(ridge_weights(gram.numpy(), moment.numpy(), **penalties)))
    return torch.stack(columns, 1).float()
