"""What a network is trained on at each step."""

from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class Batch:
    """`truth`, `offset` and `factor` hold every input over the horizon, as samples by leads by inputs."""

    window: torch.Tensor
    truth: torch.Tensor
    """In the network's units, with NaN for what is unknown or belongs to another part."""
    offset: torch.Tensor
    factor: torch.Tensor
    """A physical value is offset + factor x the network's."""

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(tensor.to(device) for tensor in vars(self).values()))
