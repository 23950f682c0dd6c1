"""The heat equation and the dissipation inequality, as TE-PINN's losses use them."""

import torch
from torch import Tensor, nn

_HOURS_A_DAY = 24
_CM2_AN_HOUR = 36
"""In a square millimetre a second."""


def heat_residual(celsius: Tensor, depths: Tensor, diffusivity: Tensor, hours: float = _HOURS_A_DAY) -> Tensor:
    """dT/dt - kappa d2T/dz2 in kelvin an hour, at each depth and midway between steps.

    `celsius` is samples by steps by the surface and then `depths`, in centimetres. No heat flows through the deepest.
    """
    spacing = torch.diff(depths, prepend=depths.new_zeros(1))
    gradients = ((celsius[:, 1:] + celsius[:, :-1]) / 2).diff(dim=2) / spacing
    below = nn.functional.pad(gradients[:, :, 1:], (0, 1))
    curvature = 2 * (below - gradients) / (spacing + nn.functional.pad(spacing[1:], (0, 1)))
    return celsius[:, :, 1:].diff(dim=1) / hours - diffusivity * _CM2_AN_HOUR * curvature


class FreeEnergy(nn.Module):
    """psi(T, z): positive, and learnt with the forecaster."""

    def __init__(self, latent: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(1 + latent, 30), nn.ReLU(), nn.Linear(30, 30), nn.ReLU(), nn.Linear(30, 1), nn.Softplus()
        )

    def forward(self, temperature: Tensor, latents: Tensor) -> Tensor:
        return self.layers(torch.cat([temperature, latents], -1))[..., 0]

    def dissipation(self, temperature: Tensor, latents: Tensor) -> tuple[Tensor, Tensor]:
        """psi at each step, and D = -(d psi / d z) . (z_t - z_t-1) from the second step on."""
        with torch.enable_grad():
            # A node of its own, so that the derivative is partial: the temperature also depends on the latents.
            state = latents.view_as(latents) if latents.requires_grad else latents.detach().requires_grad_()
            energy = self(temperature, state)
            [slope] = torch.autograd.grad(energy.sum(), state, create_graph=True)
        return energy, -(slope[:, 1:] * latents.diff(dim=1)).sum(-1)
