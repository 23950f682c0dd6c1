"""Sums over the cells of zones. Values are steps by cells, weights are as in `Weights`, results are zones by steps."""

import numpy as np

from ..runtime.kernels import kernel, lean_kernel, summing_kernel


@summing_kernel
def weighted_sums(
    values: np.ndarray, usual: np.ndarray, slots: np.ndarray, starts: np.ndarray, cells: np.ndarray, areas: np.ndarray
) -> np.ndarray:
    """Over the cells with a value: the sums of area x value, of area, and of area x the usual value."""
    sums = np.empty((3, len(starts) - 1, len(values)))
    # With each zone's values side by side, the sums vectorise.
    packed, packed_usual = np.empty(len(cells), values.dtype), np.empty(len(cells), usual.dtype)
    for slot in range(len(usual)):
        _pack(usual[slot], cells, packed_usual)
        for step in range(len(values)):
            if slots[step] != slot:
                continue
            _pack(values[step], cells, packed)
            for zone in range(len(starts) - 1):
                weighted = seen = usual_seen = 0.0
                for entry in range(np.uint64(starts[zone]), np.uint64(starts[zone + 1])):
                    value, area, expected = packed[entry], areas[entry], packed_usual[entry]
                    valid = value == value
                    weighted += area * (value if valid else np.float32(0))
                    seen += area if valid else 0.0
                    usual_seen += area * (expected if valid else np.float32(0))
                sums[0, zone, step], sums[1, zone, step], sums[2, zone, step] = weighted, seen, usual_seen
    return sums


@lean_kernel
def _pack(row: np.ndarray, cells: np.ndarray, packed: np.ndarray) -> None:
    for entry in range(len(cells)):
        packed[entry] = row[cells[entry]]


@kernel
def spreads(
    values: np.ndarray, starts: np.ndarray, cells: np.ndarray, fractions: np.ndarray, areas: np.ndarray
) -> np.ndarray:
    """The sums of fraction x value and of area x value squared, the minimum and the maximum."""
    results = np.empty((4, len(starts) - 1, len(values)))
    for step in range(len(values)):
        row = values[step]
        known = np.where(row == row, row, np.float32(0))
        for zone in range(len(starts) - 1):
            total, squares, low, high = 0.0, 0.0, np.float32(np.inf), np.float32(-np.inf)
            for entry in range(np.uint64(starts[zone]), np.uint64(starts[zone + 1])):
                value, number = row[cells[entry]], np.float64(known[cells[entry]])
                total += fractions[entry] * number
                squares += areas[entry] * number * number
                low, high = value if value < low else low, value if value > high else high
            for index, result in enumerate((total, squares, np.float64(low), np.float64(high))):
                results[index, zone, step] = result
    return results


@kernel
def medians(values: np.ndarray, starts: np.ndarray, cells: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """The value with half of the area on either side. With equal weights, this is the ordinary median."""
    results = np.full((len(starts) - 1, len(values)), np.nan)
    zone_values, weights = np.empty(np.diff(starts).max() + 1, np.float32), np.empty(np.diff(starts).max() + 1)
    for step in range(len(values)):
        for zone in range(len(starts) - 1):
            count = 0
            for entry in range(starts[zone], starts[zone + 1]):
                zone_values[count], weights[count] = values[step, cells[entry]], areas[entry]
                count += zone_values[count] == zone_values[count]
            if count:
                results[zone, step] = _weighted_median(zone_values[:count], weights[:count])
    return results


@kernel
def _weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    wanted = weights.sum() / 2
    slack, above = wanted * 1e-7, np.inf
    while True:
        a, b, c = values[0], values[len(values) // 2], values[-1]
        pivot = max(min(a, b), min(max(a, b), c))
        split, weight = _partition(values, weights, pivot)
        if split and weight >= wanted - slack:
            values, weights, above = values[:split], weights[:split], pivot
            continue
        values, weights, wanted = values[split:], weights[split:], wanted - weight
        if split:
            continue
        split, weight = _partition(values, weights, np.nextafter(pivot, np.float32(np.inf)))
        if weight >= wanted - slack or split == len(values):
            following = values[split:].min() if split < len(values) else above
            return (np.float64(pivot) + following) / 2 if weight <= wanted + slack and following < np.inf else pivot
        values, weights, wanted = values[split:], weights[split:], wanted - weight


@lean_kernel
def _partition(values: np.ndarray, weights: np.ndarray, pivot: float) -> tuple[np.int64, float]:
    """Moves the values below the pivot to the front. Returns their number and their weight."""
    split, total = np.uint64(0), 0.0
    for index in range(len(values)):
        value, weight = values[index], weights[index]
        values[index], weights[index] = values[split], weights[split]
        values[split], weights[split] = value, weight
        total += weight * (value < pivot)
        split += np.uint64(value < pivot)
    return np.int64(split), total
