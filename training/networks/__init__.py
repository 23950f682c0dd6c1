"""What every network provides. A recipe's `network.name` is a module here, with one subclass of Network."""

import importlib
import inspect
import pkgutil
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

import torch
from torch import Tensor, nn

from ...processing.core.choices import choose
from ...processing.core.errors import InputError, listing
from ...processing.core.models.card import Card
from ...processing.core.structured import build

if TYPE_CHECKING:
    from ..batch import Batch


class Network(nn.Module):
    """`forward` is the path that is exported. Keyword arguments of `__init__` are the recipe's settings."""

    kind: ClassVar[str] = "series"
    halo = 0
    noise = 0

    def __init__(self, card: Card) -> None:
        super().__init__()
        self.card, self.targets = card, card.targets
        if card.time:
            self.window, self.horizon, self.features = card.time.window, card.time.horizon, len(card.features)

    def prepare(self, batches: Iterable["Batch"]) -> None:
        """Sees training samples before the first epoch."""

    def losses(self, batch: "Batch") -> dict[str, Tensor]:
        """The weighted terms whose sum is minimised."""
        return {"prediction": self.error(batch)}

    def error(self, batch: "Batch") -> Tensor:
        """What the validation part is judged by."""
        return mean_square(self(batch.window) - batch.truth[:, :, self.targets])

    def diagnose(self, batch: "Batch") -> dict[str, float]:
        """Figures of its own for the run's summary, on test samples."""
        return {}

    def example(self, samples: int) -> dict[str, Tensor]:
        """Random inputs by name."""
        return {"window": torch.randn(samples, self.window + self.horizon, self.features)}


def mean_square(errors: Tensor, weights: Tensor | float = 1.0) -> Tensor:
    """Over the errors that are known."""
    known = errors.isfinite()
    return (torch.where(known, errors, 0).square() * weights).sum() / (known * weights).sum().clamp(min=1e-9)


def zero_init_linear(inputs: int, outputs: int) -> nn.Linear:
    """A layer that starts at 0, so that an untrained network answers with the normal."""
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def make_network(settings: dict[str, Any], card: Card, **data: Any) -> Network:
    """`data` is handed to the networks that ask for it by name."""
    settings = dict(settings)
    name = choose("network.name", settings.pop("name", None), [found.name for found in pkgutil.iter_modules(__path__)])
    module = importlib.import_module(f"{__name__}.{name}")
    kind = next(subclass for subclass in Network.__subclasses__() if subclass.__module__ == module.__name__)
    if kind.kind != card.kind:
        raise InputError(f"The network {name} is of the kind {kind.kind}, and the recipe's kind is {card.kind}.")
    parameters = inspect.signature(kind).parameters
    known = {key: item.annotation for key, item in parameters.items() if item.kind == item.KEYWORD_ONLY}
    if unknown := settings.keys() - known.keys():
        raise InputError(
            f"The network {name} has no setting {listing(sorted(unknown))}. It has: {listing(known) or 'none'}."
        )
    values = {key: build(known[key], value, f"network.{key}") for key, value in settings.items()}
    try:
        return kind(card, **{key: value for key, value in data.items() if key in parameters}, **values)
    except (ValueError, RuntimeError, IndexError) as error:
        raise InputError(f"The network {name} cannot be built with these settings: {error}") from error
