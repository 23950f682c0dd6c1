"""The three ways to fill a gap. Values are steps by cells unless said otherwise."""

import numpy as np

from ..runtime.kernels import kernel

_NEIGHBOURS = 8


@kernel
def _surrounding_steps(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each value, the nearest steps at or before and at or after it that have one: -1 or `len` if none does."""
    steps, cells = values.shape
    before, after = np.empty(values.shape, np.int32), np.empty(values.shape, np.int32)
    latest, earliest = np.full(cells, -1, np.int32), np.full(cells, steps, np.int32)
    for step in range(steps):
        back = steps - 1 - step
        for cell in range(cells):
            before[step, cell] = latest[cell] = step if values[step, cell] == values[step, cell] else latest[cell]
        for cell in range(cells):
            after[back, cell] = earliest[cell] = back if values[back, cell] == values[back, cell] else earliest[cell]
    return before, after


@kernel
def fill_linearly(values: np.ndarray, years: np.ndarray, max_gap: int) -> None:
    """In real time, between the values on either side. The ends are not extended."""
    before, after = _surrounding_steps(values)
    for step in range(len(values)):
        for cell in range(values.shape[1]):
            a, b = before[step, cell], after[step, cell]
            if a != b and a >= 0 and b < len(values) and b - a - 1 <= max_gap:
                share = (years[step] - years[a]) / (years[b] - years[a])
                values[step, cell] = values[a, cell] + share * (values[b, cell] - values[a, cell])


@kernel
def fill_seasonally(
    values: np.ndarray,
    usual: np.ndarray,
    weights: np.ndarray,
    slots: np.ndarray,
    times: np.ndarray,
    mean_times: np.ndarray,
    slopes: np.ndarray,
    years: np.ndarray,
    max_gap: int,
    lowest: float,
) -> None:
    """The usual value and the trend, plus the mean anomaly within a year either side, so that warm years are kept.

    Each time of year takes its `weights` of both. The trend is not carried more than a year beyond a cell's first
    or last value.
    """
    steps, cells = values.shape
    sums, counts = np.zeros((steps + 1, cells)), np.zeros((steps + 1, cells), np.float32)
    for step in range(steps):
        normals, shares, time = usual[slots[step]], weights[slots[step]], times[step]
        for cell in range(cells):
            anomaly = values[step, cell] - normals[cell] - shares[cell] * slopes[cell] * (time - mean_times[cell])
            sums[step + 1, cell] = sums[step, cell] + (anomaly if anomaly == anomaly else 0)
            counts[step + 1, cell] = counts[step, cell] + shares[cell] * (anomaly == anomaly)
    before, after = _surrounding_steps(values)
    firsts, lasts = np.searchsorted(years, years - 1.001), np.searchsorted(years, years + 1.001)
    for step in range(steps):
        first, last = firsts[step], lasts[step]
        normals, shares, time = usual[slots[step]], weights[slots[step]], times[step]
        for cell in range(cells):
            anomaly = (sums[last, cell] - sums[first, cell]) / max(counts[last, cell] - counts[first, cell], 1)
            is_near_values = (counts[last, cell] > 0) & (counts[first, cell] < counts[steps, cell])
            trend = slopes[cell] * (time - mean_times[cell]) * is_near_values
            estimate = normals[cell] + shares[cell] * (trend + anomaly)
            length = after[step, cell] - before[step, cell] - 1
            estimate = lowest if estimate < lowest else estimate
            values[step, cell] = estimate if 0 < length <= max_gap else values[step, cell]


@kernel
def fill_from_neighbours(
    values: np.ndarray, usual: np.ndarray, slots: np.ndarray, radius: int, lowest: float
) -> np.ndarray:
    """The cell's usual value plus the anomalies of its nearest observed cells, by inverse squared distance.

    Takes steps, rows and columns with a halo of `radius`, and returns them without it.
    """
    side, width = 2 * radius + 1, values.shape[2]
    rows, columns = np.arange(side * side) // side - radius, np.arange(side * side) % side - radius
    distances = rows**2 + columns**2
    order = np.argsort(distances, kind="mergesort")[1 : (distances <= radius**2).sum()]
    offsets, distances = (rows * width + columns)[order], distances[order]
    weights = 1 / distances
    results = values[:, radius:-radius, radius:-radius].copy()
    for step in range(len(values)):
        normals = usual[slots[step]].ravel()
        anomalies = values[step].ravel() - normals
        for row in range(results.shape[1]):
            for column in range(results.shape[2]):
                cell = (row + radius) * width + column + radius
                if not np.isnan(results[step, row, column]) or np.isnan(normals[cell]):
                    continue
                total, weight, found = 0.0, 0.0, 0
                for index in range(len(offsets)):
                    # Cells as near as the last one taken all count, so that no direction is favoured.
                    if found >= _NEIGHBOURS and distances[index] > distances[index - 1]:
                        break
                    anomaly = anomalies[np.uint64(cell + offsets[index])]
                    valid = anomaly == anomaly
                    total += weights[index] * (anomaly if valid else 0)
                    weight += weights[index] * valid
                    found += valid
                if found:
                    results[step, row, column] = max(normals[cell] + total / weight, lowest)
    return results
