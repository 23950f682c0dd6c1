"""The shape of a day's surface temperature, and its size at each place."""

from dataclasses import dataclass

import numpy as np

from .satellites import DAY, NIGHT, Satellite

# docs/drift.md says which data set each of these four.
MOIST_INERTIA, DRY_INERTIA, DRY_AFTERNOON_INERTIA = 0.4, 1.3, 0.9
"""The heat that the ground conducts, relative to what it loses to the air. It delays and damps the daily cycle.

Dry ground cools sooner in the afternoon than one value for the whole day would have it.
"""
DRY_AMPLITUDE = 55.0
"""In kelvin for an overhead sun, at an inertia of 1. Ground with half of it or less counts as moist."""

_SAMPLES_AN_HOUR, _LATITUDES_A_DEGREE = 4, 4
# In the polar night the sun makes no difference between the overpasses, and there is nothing to scale.
_LEAST_CONTRAST = 0.02


class Shapes:
    """The daily cycle for one unit of amplitude, by place and calendar month."""

    def __init__(self, latitudes: np.ndarray, inertia: float) -> None:
        """The linearised energy balance of a conducting ground damps the sunshine's nth harmonic by 1 + g sqrt(i n)."""
        rounded, self.rows = np.unique(np.rint(latitudes * _LATITUDES_A_DEGREE), return_inverse=True)
        harmonics = np.fft.rfft(_sunshine(np.radians(rounded / _LATITUDES_A_DEGREE)))
        harmonics /= 1 + inertia * np.sqrt(1j * np.arange(harmonics.shape[-1]))
        # Three days on end, so that no hour has to be brought round midnight.
        self.table = np.tile(np.fft.irfft(harmonics).astype(np.float32), 3)
        self.rises = np.roll(self.table, -1, axis=-1) - self.table
        self.midnights = (self.rows * self.table.shape[-1] + 24 * _SAMPLES_AN_HOUR).astype(np.int32)

    def at(self, month: int, hours: np.ndarray | float) -> np.ndarray:
        """For each place, at one hour of local mean time or at an hour for each."""
        position = np.asarray(hours, np.float32) * np.float32(_SAMPLES_AN_HOUR)
        before = np.floor(position)
        if not position.ndim:
            column = int(before) + 24 * _SAMPLES_AN_HOUR
            return (self.table[month, :, column] + (position - before) * self.rises[month, :, column]).take(self.rows)
        index = self.midnights + before.astype(np.intp)
        return self.table[month].take(index) + (position - before) * self.rises[month].take(index)


def _sunshine(latitudes: np.ndarray) -> np.ndarray:
    """The cosine of the sun's zenith angle in mid-month, as months by latitudes by hours."""
    season = 2 * np.pi * ((np.arange(12)[:, None, None] + 0.5) * 365 / 12 - 81) / 365
    equation_of_time = (9.87 * np.sin(2 * season) - 7.53 * np.cos(season) - 1.5 * np.sin(season)) / 60
    hour_angle = np.pi * (np.arange(24 * _SAMPLES_AN_HOUR) / _SAMPLES_AN_HOUR + equation_of_time - 12) / 12
    declination, latitudes = np.radians(23.44) * np.sin(season), latitudes[:, None]
    height = np.sin(latitudes) * np.sin(declination) + np.cos(latitudes) * np.cos(declination) * np.cos(hour_angle)
    return np.maximum(height, 0)


@dataclass(frozen=True, eq=False)
class DailyCycle:
    """Each place's daily cycle around one overpass: a blend of the moist and the dry shape."""

    moist: Shapes
    dry: Shapes
    dryness: np.ndarray
    sizes: np.ndarray
    """Months by places, in kelvin."""
    amplitudes: np.ndarray
    """The size over the whole year. NaN where day and night were never both seen."""
    stable_hours: np.ndarray | float
    at_stable_hours: np.ndarray
    """The blended shape, as months by places."""

    @classmethod
    def fit(
        cls,
        day_less_night: np.ndarray,
        latitudes: np.ndarray,
        satellite: Satellite,
        overpass: str,
        view_hours: np.ndarray | None = None,
        usual_amplitude: float = DRY_AMPLITUDE,
    ) -> "DailyCycle":
        """From the stable years' months by places. `view_hours` are each place's usual time of this overpass."""
        hours: dict[str, np.ndarray | float] = {name: satellite.stable_hour(name) for name in (DAY, NIGHT)}
        dry_inertia = DRY_AFTERNOON_INERTIA if 12 < hours[overpass] < 18 else DRY_INERTIA
        if view_hours is not None:
            hours[overpass] = view_hours

        latitudes, seen = np.nan_to_num(latitudes), np.isfinite(day_less_night)
        ranges = np.fmax(day_less_night, 0)
        plain = Shapes(latitudes, 1.0)
        contrast = np.stack([plain.at(month, hours[DAY]) - plain.at(month, hours[NIGHT]) for month in range(12)])
        contrast = np.maximum(contrast, _LEAST_CONTRAST)
        with np.errstate(invalid="ignore"):
            amplitudes = ranges.sum(axis=0) / (contrast * seen).sum(axis=0)
        filled = np.nan_to_num(amplitudes, nan=usual_amplitude)
        ranges = np.where(seen, ranges, filled * contrast)
        dryness = np.clip(2 * filled / DRY_AMPLITUDE - 1, 0, 1)
        moist, dry = Shapes(latitudes, MOIST_INERTIA), Shapes(latitudes, dry_inertia)
        stable = {name: np.stack([_blend(moist, dry, dryness, m, hours[name]) for m in range(12)]) for name in hours}
        ranges /= np.maximum(stable[DAY] - stable[NIGHT], _LEAST_CONTRAST)
        return cls(moist, dry, dryness, ranges, amplitudes, hours[overpass], stable[overpass])

    def excess(self, month: int, shift: np.ndarray | float) -> np.ndarray:
        """How much warmer each place is `shift` hours after its stable overpass."""
        shape = _blend(self.moist, self.dry, self.dryness, month, self.stable_hours + shift)
        return self.sizes[month] * (shape - self.at_stable_hours[month])


def _blend(moist: Shapes, dry: Shapes, dryness: np.ndarray, month: int, hours: np.ndarray | float) -> np.ndarray:
    if_moist = moist.at(month, hours)
    return if_moist + dryness * (dry.at(month, hours) - if_moist)
