"""Works out one timeline from the dates of several layers."""

from collections.abc import Sequence

import numpy as np

from ...choices import month_numbers
from ...cube import steps
from ...cube.dates import NUMBERED_PART, find_date, find_years
from ...cube.quantity import Decision
from ...cube.steps import DAY, HOUR, IRREGULAR, MONTHS_IN
from ...cube.timeline import Timeline
from ...errors import InputError, in_words, listing
from ...products.catalogue import Product
from ..raster_files.layer import Layer

LONE_DATE = "There is only one date, and nothing says how long it lasts."


def number_bands(layers: Sequence[Layer], first: np.datetime64, step: str) -> None:
    """Dates the bands one after another, in the order of their files' names."""
    count = sum(layer.count for layer in layers)
    start = Timeline.of(steps.seconds([first]), step).starts[0]
    stamps = steps.sequence(start, start + int(steps.hours_in(step) * count * 1.1) * HOUR, step)
    for layer, end in zip(layers, np.cumsum([layer.count for layer in layers]), strict=True):
        layer.stamps, layer.ends, layer.step = stamps[end - layer.count : end], None, step
        layer.dated_by = "FIRST_DATE and STEP"
        years, last = find_years(layer.path.stem), steps.calendar_year(stamps[end - 1])
        if years and last > years[1] + 1:
            raise InputError(
                f"Counted from FIRST_DATE in {step} steps, the {layer.count:,} bands of {layer.path.name} run to "
                f"{last}, but its name says {years[0]} to {years[1]}. Check FIRST_DATE and STEP. If the bands "
                "alternate between variables, such as day and night, save each variable as a file of its own."
            )


def date_bands(layers: Sequence[Layer], product: Product | None, step: str | None) -> tuple[Timeline, Decision]:
    """The step of every band of every layer, in the layers' order: unsorted, and with any repeats."""
    if undated := [layer.path.name for layer in layers if layer.stamps is None]:
        if layers[0].stamps is None and layers[0].count > 1 and find_date(layers[0].path.stem):
            raise InputError(
                f"{undated[0]} has one date in its name, but {layers[0].count:,} bands with no dates or names of "
                "their own. If they are steps in time, give FIRST_DATE and STEP in Build cube. If they are "
                "variables, save the one that you need as a file of its own."
            )
        raise InputError(
            f"{in_words(undated, 3)}: the bands have no dates, in their descriptions or in the file's name. "
            "Give the date of the first band and the step (FIRST_DATE and STEP in Build cube), "
            "or name the files like lst_2003-06-21.tif."
        )
    stamps = np.concatenate([layer.stamps for layer in layers if layer.stamps is not None])
    if np.isnat(stamps).any():
        raise InputError(f"{layers[0].path.name}: some bands have an empty date.")
    if product and product.start_hours:
        stamps = stamps + np.timedelta64(round(product.start_hours * 3600), "s")
    timeline, reason = _timeline(layers, stamps, product, step)
    return timeline, Decision("Step", timeline.step, reason)


def _timeline(
    layers: Sequence[Layer], stamps: np.ndarray, product: Product | None, step: str | None
) -> tuple[Timeline, str]:
    stated = {layer.step: layer.path.name for layer in layers}
    if set(stated) == {NUMBERED_PART}:
        return _numbered_parts(layers, stamps, step)
    if step:
        return Timeline.of(stamps, step), "It was given as STEP."
    if len(stated) > 1 and set(stated) & {*MONTHS_IN, NUMBERED_PART}:
        kinds = (f"{name} ({step or 'shorter'} steps)" for step, name in stated.items())
        raise InputError(f"These files do not have the same time step: {listing(kinds)}. Give one kind at a time.")
    step = layers[0].step
    if all(layer.ends is not None for layer in layers):
        ends = np.concatenate([layer.ends for layer in layers if layer.ends is not None])
        reason = "The file gives the start and the end of each step."
        if step == IRREGULAR or (step and layers[0].is_ours):
            months = month_numbers(layers[0].attributes.get("months") if layers[0].is_ours else None)
            return Timeline(stamps, ends, step, months), reason
        step = _step_lasting(np.median(ends - stamps), stamps)
        if step in ("season", "year"):
            return Timeline(stamps, ends, step), reason
        # A day that is counted from the evening before, or a month from the last day of the one before it.
        return Timeline.of(stamps + (ends - stamps) // 2 if step in ("day", "month") else stamps, step), reason
    if step:
        return Timeline.of(stamps, step), f"The date in {layers[0].dated_by} names a {step}."
    step, reason = _likely_step(np.unique(stamps), product)
    return Timeline.of(stamps, step), reason


def _numbered_parts(layers: Sequence[Layer], stamps: np.ndarray, step: str | None) -> tuple[Timeline, str]:
    numbers, reason = steps.part_of_month(stamps, "pentad"), "It was given as STEP."
    if step not in steps.PARTS_OF_MONTH:
        folders = " ".join(layers[0].path.parts[-3:-1]).lower()
        named = [name for name in ("pentad", "dekad") if name in folders]
        if numbers.max() > 2:
            step, reason = "pentad", "The names number more than three files in a month."
        elif len(np.unique(steps.month_index(stamps[numbers == 2]))) > 1:
            step, reason = "dekad", "The names number three files in each month."
        elif len(named) == 1:
            step, reason = named[0], "The folder's name says so."
        else:
            raise InputError(
                f"{layers[0].path.name} may hold a pentad (5 days) or a dekad (10 days), which CHIRPS names alike. "
                "Set STEP in Build cube to pentad or dekad."
            )
    days = steps.PARTS_OF_MONTH[step]
    if numbers.max() >= len(days):
        raise InputError(f"{layers[int(numbers.argmax())].path.name} is not a {step}: a month has only {len(days)}.")
    return Timeline.of(steps.floor(stamps, "M") + np.array(days)[numbers] * DAY, step), reason


def _step_lasting(length: np.timedelta64, stamps: np.ndarray) -> str:
    for step in MONTHS_IN:
        if abs(length / DAY - steps.days_in(step)) < 6:
            return step
    steps.require_an_hour(length / HOUR)
    hours = round(length / HOUR)
    if hours <= 24:
        return {1: "hour", 24: "day"}.get(hours, f"{hours}-hour")
    return steps.infer_step(
        np.unique(np.append(stamps, stamps.max() + length)) if len(stamps) < 3 else np.unique(stamps)
    )


def _likely_step(stamps: np.ndarray, product: Product | None) -> tuple[str, str]:
    """The product's own step, unless the dates show that its values were composited since."""
    is_lone = len(stamps) == 1
    if is_lone:
        # Days are stamped at midnight or at noon. Any other time marks a moment.
        inferred = IRREGULAR if stamps[0].astype(np.int64) % (12 * 3600) else "day", LONE_DATE
    else:
        inferred = steps.infer_step(stamps), steps.SHOWN_BY_GAPS
    if product is None or product.step is None or (len(stamps) > 3 and inferred[0] in MONTHS_IN):
        return inferred
    if product.step in ("8-day", "16-day") and (steps.days_into(stamps, "Y") % 8).any():
        return (IRREGULAR, LONE_DATE) if is_lone else inferred
    return product.step, f"It is the step of {product.name}."
