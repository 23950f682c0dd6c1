"""Checks that inputs are in the units, and on the grid, that a model was made for."""

from collections.abc import Sequence

import numpy as np

from ..cube.cube import Cube
from ..cube.grid import same_crs
from ..cube.quantity import CELSIUS, DEGREES, Quantity, is_temperature
from ..errors import InputError
from ..products.catalogue import name_key
from ..runtime.job import Job
from .binding import Binding
from .card import Card


def check_units(card: Card, binding: Binding, found: Sequence[Quantity]) -> None:
    """`found` are the variables' quantities once they have been read."""
    for channel, weights in zip(card.inputs, binding.inward, strict=True):
        for quantity in (found[index] for index in np.flatnonzero(weights).tolist()):
            needed = CELSIUS if is_temperature(channel.standard_name) else "" if channel.is_unit_free else channel.units
            # A forecast comes back in its input's unit, but a static model's map is labelled °C.
            takes_degrees = needed == CELSIUS and card.kind != "static"
            allowed = {"", needed, *(["1"] * channel.is_unit_free), *([DEGREES] * takes_degrees)}
            if needed and name_key(quantity.units) not in map(name_key, allowed):
                raise InputError(
                    f"The model {card.name} needs {channel.title} in {needed}, "
                    f"and {quantity.variable} is in {quantity.units}."
                )


def check_grid(card: Card, cube: Cube, job: Job) -> None:
    if not (trained := card.grid) or trained.matches(grid := cube.grid):
        return
    if card.kind == "grid":
        traits = {
            "coordinate system": lambda one: "the model's" if same_crs(one.crs, trained.crs) else "another",
            "size": lambda one: f"{one.height:,} rows by {one.width:,} columns",
            "cell": lambda one: f"{one.cell_width:.6g} by {one.cell_height:.6g}",
            "north-west corner": lambda one: f"{one.west:.6g}, {one.north:.6g}",
        }
        differences = [
            f"its {name} is {of(grid)}, not {of(trained)}" for name, of in traits.items() if of(grid) != of(trained)
        ]
        raise InputError(
            f"The model {card.name} belongs to one grid, and {cube.name} is on another: {'; '.join(differences)}. "
            "Use Build cube with a REFERENCE on the model's grid, or train a model for this one."
        )
    if grid.is_geographic != trained.is_geographic or not 2 / 3 < grid.cell_width / trained.cell_width < 1.5:
        job.warn(
            f"The model {card.name} learnt how weather moves across cells {trained.cell_width:.3g} wide, and those of "
            f"{cube.name} are {grid.cell_width:.3g}."
        )
