"""Colour scales that are fitted to the values, and shared between maps of the same kind."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..cube.colours import Ramp
from ..cube.legend import Category, Panel
from ..cube.numbers import round_up
from ..errors import InputError

_SHOWN = 2, 98
"""The percentiles at which a scale ends, so that a few extreme cells do not wash out the rest."""
_TIDY_HALVES = (1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8, 10)


@dataclass(frozen=True)
class Scale:
    """A ramp from `low` to `high`, or else classes."""

    kind: str
    units: str = ""
    colours: Ramp = ()
    low: float = 0.0
    high: float = 1.0
    classes: tuple[Category, ...] = ()
    is_exceeded: tuple[bool, bool] = (False, False)
    """Whether values lie below it, and above it. They take the colour of the end."""

    @property
    def ticks(self) -> list[float]:
        if self.kind == "diverging":
            return np.linspace(self.low, self.high, 5).tolist()
        step = max(round_up((self.high - self.low) / 6), 1 if self.kind == "years" else 0)
        counts = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
        return [count * step for count in counts]

    def label(self, value: float) -> str:
        text = f"{value:.0f}" if self.kind == "years" else f"{round(value, 12) + 0:,.7g}"
        return (f"+{text}" if self.kind == "diverging" and value > 0 else text).replace("-", "\N{MINUS SIGN}")


@dataclass(frozen=True)
class FixedRange:
    """What the user chose instead of fitted ends."""

    about_zero: float | None = None
    low: float | None = None
    high: float | None = None


def fit_scales(panels: Sequence[Panel], samples: Sequence[np.ndarray], fixed: FixedRange | None = None) -> list[Scale]:
    """A scale for each panel. Panels with the same kind, units and colours get the same one."""
    alike: dict[tuple, list[int]] = defaultdict(list)
    for index, panel in enumerate(panels):
        # Without a unit, nothing says that two variables can be compared.
        unnamed = panel.band if not panel.units and panel.scale in ("diverging", "sequential") else ""
        alike[panel.scale, panel.units, panel.ramp, panel.classes, unnamed].append(index)
    scales: dict[int, Scale] = {}
    for members in alike.values():
        values = [samples[index][np.isfinite(samples[index])] for index in members]
        scales |= dict.fromkeys(members, _fit([panels[index] for index in members], values, fixed or FixedRange()))
    return [scales[index] for index in range(len(panels))]


def _fit(panels: Sequence[Panel], samples: Sequence[np.ndarray], fixed: FixedRange) -> Scale:
    first, values = panels[0], np.concatenate(samples)
    if first.scale == "classes":
        return Scale("classes", classes=tuple(first.categories))
    ends = [end for panel, sample in zip(panels, samples, strict=True) for end in _ends(panel, sample)] or [0.0]
    low, high = min(ends), max(ends)
    if first.scale == "diverging":
        is_stated = all(panel.limits for panel in panels)
        high = fixed.about_zero or (max(-low, high) if is_stated else 0) or round_up(max(-low, high), _TIDY_HALVES)
        low = -high
    elif first.scale == "years":
        high = max(high, low + 1)
    else:
        step = round_up((high - low or abs(high) or 1) / 12)
        low, high = math.floor(low / step + 1e-6) * step, math.ceil(high / step - 1e-6) * step
        low, high = _with_fixed_ends(low, max(high, low + step), fixed)
    margin = (high - low) * 1e-6
    beyond = bool((values < low - margin).any()), bool((values > high + margin).any())
    return Scale(first.scale, first.units, first.ramp, float(f"{low:.10g}"), float(f"{high:.10g}"), (), beyond)


def _ends(panel: Panel, values: np.ndarray) -> Sequence[float]:
    if panel.limits or not len(values):
        return panel.limits or ()
    low, high = np.percentile(values, (0, 100) if panel.scale == "years" or len(values) < 100 else _SHOWN).tolist()
    return (low, high) if low < high else (float(values.min()), float(values.max()))


def _with_fixed_ends(low: float, high: float, fixed: FixedRange) -> tuple[float, float]:
    low, high = low if fixed.low is None else fixed.low, high if fixed.high is None else fixed.high
    if low >= high:
        raise InputError(f"The colour scale would run from {low:g} to {high:g}. MINIMUM must be below MAXIMUM.")
    return low, high
