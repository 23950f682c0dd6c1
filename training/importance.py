"""Permutation importance: how much the error at lead 1 grows when an input is taken from another sample."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch

from .batch import Batch
from .networks import Network


@torch.no_grad()
def importance(network: Network, batches: Sequence[Batch]) -> pd.DataFrame:
    card = network.card

    def rmse(columns: list[int]) -> np.ndarray:
        errors = []
        for batch in batches:
            window = batch.window.clone()
            # Half a batch away, a sample has another origin.
            window[:, :, columns] = window[:, :, columns].roll(len(window) // 2, 0)
            error = (network(window) - batch.truth[:, :, card.targets]) * batch.factor[:, :, card.targets]
            errors.append(error[:, 0].transpose(0, 1).flatten(1))
        return torch.cat(errors, 1).square().nanmean(1).sqrt().numpy()

    whole = rmse([])
    return pd.DataFrame(
        {"target": card.inputs[target].name, "input": channel.name, "rmse": permuted, "increase": permuted / base - 1}
        for channel, column in zip(card.inputs, card.value_columns, strict=True)
        for target, permuted, base in zip(card.targets, rmse([column]), whole, strict=True)
    )
