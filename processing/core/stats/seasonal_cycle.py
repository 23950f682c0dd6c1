"""Takes the seasonal cycle out of series without taking part of the trend with it."""

import numpy as np

from ..kernels import kernel


@kernel
def remove_cycle(series: np.ndarray, slots: np.ndarray, years: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turns series by steps into anomalies, in place. Returns the cycle (slots by series) and a variance factor.

    A time of year that was seen mostly in the later years has a mean that already holds some warming, and
    subtracting it would flatten the slope. So each mean is first moved to the series' mean year, along the trend
    that is found within times of year. That costs precision, which the factor gives back to the test. With no
    gaps and whole years, nothing moves and the factor is 1. It is infinite if no time of year was seen twice.
    """
    slot_count = slots.max() + 1
    cycle, inflation = np.empty((slot_count, len(series))), np.empty(len(series))
    counts, means, mean_years = np.empty(slot_count), np.empty(slot_count), np.empty(slot_count)
    for cell in range(len(series)):
        values = series[cell]
        counts[:], means[:], mean_years[:] = 0, 0, 0
        products = squares = 0.0
        for step in range(len(values)):
            valid = values[step] == values[step]
            value, year, own = values[step] if valid else 0.0, years[step] * valid, np.uint64(slots[step])
            counts[own] += valid
            means[own] += value
            mean_years[own] += year
            products += value * year
            squares += year * year
        mean_year = mean_years.sum() / counts.sum()
        total, within = squares - mean_years.sum() * mean_year, squares
        for slot in range(slot_count):
            means[slot] /= counts[slot]
            if counts[slot]:
                products -= means[slot] * mean_years[slot]
                within -= mean_years[slot] ** 2 / counts[slot]
        inflation[cell] = (total / within) ** 2 if within > 1e-6 else np.inf
        for slot in range(slot_count):
            means[slot] -= products / within * (mean_years[slot] / counts[slot] - mean_year)
            cycle[slot, cell] = means[slot]
        for step in range(len(values)):
            values[step] -= means[np.uint64(slots[step])]
    return cycle, inflation
