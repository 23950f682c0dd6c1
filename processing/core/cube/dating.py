"""Works out one timeline from the dates of several layers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..choices import month_numbers
from ..errors import InputError, listing
from ..products.catalogue import Product
from . import steps
from .layer import Layer
from .steps import DAY, HOUR, IRREGULAR, MONTHS_IN
from .timeline import Timeline


def number_bands(layers: Sequence[Layer], first: np.datetime64, step: str) -> None:
    """Dates the bands one after another, in the order of their files' names."""
    count = sum(layer.count for layer in layers)
    start = Timeline.of(steps.seconds([first]), step).starts[0]
    stamps = steps.sequence(start, start + int(steps.hours_in(step) * count * 1.1) * HOUR, step)
    for layer, end in zip(layers, np.cumsum([layer.count for layer in layers]), strict=True):
        layer.stamps, layer.ends, layer.step = stamps[end - layer.count : end], None, step


def date_bands(layers: Sequence[Layer], product: Product | None, step: str | None) -> Timeline:
    """The step of every band of every layer, in the layers' order: unsorted, and with any repeats."""
    if undated := [layer.path.name for layer in layers if layer.stamps is None]:
        raise InputError(
            f"{listing(undated, 3)}: the bands have no dates, in their descriptions or in the file's name. "
            "Give the date of the first band and the step (FIRST_DATE and STEP in Build cube), "
            "or name the files like lst_2003-06-21.tif."
        )
    stamps = np.concatenate([layer.stamps for layer in layers if layer.stamps is not None])
    if np.isnat(stamps).any():
        raise InputError(f"{layers[0].path.name}: some bands have an empty date.")
    if step:
        return Timeline.of(stamps, step)
    stated = {layer.step: layer.path.name for layer in layers}
    if len(stated) > 1 and set(stated) & set(MONTHS_IN):
        kinds = (f"{name} ({step or 'shorter'} steps)" for step, name in stated.items())
        raise InputError(f"These files do not have the same time step: {listing(kinds)}. Give one kind at a time.")
    step = layers[0].step
    if all(layer.ends is not None for layer in layers):
        ends = np.concatenate([layer.ends for layer in layers if layer.ends is not None])
        months = month_numbers(layers[0].attributes.get("months") if layers[0].is_ours else None)
        if step and layers[0].is_ours:
            return Timeline(stamps, ends, step, months)
        bounded = Timeline.of(stamps, _step_lasting(np.median(ends - stamps), stamps))
        return replace(bounded, starts=stamps, ends=ends) if bounded.step in ("season", "year") else bounded
    return Timeline.of(stamps, step or _likely_step(np.unique(stamps), product))


def _step_lasting(length: np.timedelta64, stamps: np.ndarray) -> str:
    for step, months in MONTHS_IN.items():
        if abs(length / DAY - 30.44 * months) < 6:
            return step
    steps.require_an_hour(length / HOUR)
    hours = round(length / HOUR)
    if hours <= 24:
        return {1: "hour", 24: "day"}.get(hours, f"{hours}-hour")
    return steps.infer_step(
        np.unique(np.append(stamps, stamps.max() + length)) if len(stamps) < 3 else np.unique(stamps)
    )


def _likely_step(stamps: np.ndarray, product: Product | None) -> str:
    """The product's own step, unless the dates show that its values were composited since."""
    inferred = steps.infer_step(stamps) if len(stamps) > 1 else "day"
    if product is None or product.step is None or (len(stamps) > 3 and inferred in MONTHS_IN):
        return inferred
    if product.step in ("8-day", "16-day") and (steps.days_into(stamps, "Y") % 8).any():
        return inferred if len(stamps) > 1 else IRREGULAR
    return product.step
