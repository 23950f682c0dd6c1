"""The target's sums within each class of each factor, and within each combination of two factors' classes."""

import numpy as np

from ..runtime.kernels import lean_kernel

# Two groups of this many joint classes give a table that stays in the processor's cache.
_MOST_JOINT_CLASSES = 64
_ROWS_FOR_EACH_STRATUM = 8


def single_sums(target: np.ndarray, codes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Factors by classes by count, sum and sum of squares. `codes` is factors by rows."""
    sums = np.zeros((len(codes), sizes.max(), 3))
    _add_singles(target, codes, sums)
    return sums


def pair_sums(target: np.ndarray, codes: np.ndarray, sizes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Combinations by count and sum. Those of factors a and b start at `offsets[a * len(codes) + b]`.

    Factors with few classes are joined into groups, so that one pass over the rows serves several pairs.
    """
    most = min(_MOST_JOINT_CLASSES, (len(target) / _ROWS_FOR_EACH_STRATUM) ** 0.5)
    joint, class_of = np.zeros_like(codes), np.empty((len(codes), 256), np.int64)
    starts: list[int] = []
    joint_sizes: list[int] = []
    for factor, size in enumerate(sizes.tolist()):
        if not starts or joint_sizes[-1] * size > most:
            starts.append(factor)
            joint_sizes.append(1)
        joint[len(starts) - 1] += codes[factor] * np.uint8(joint_sizes[-1])
        class_of[factor] = np.arange(256) // joint_sizes[-1] % size
        joint_sizes[-1] *= size
    groups = np.array([*starts, len(codes)], np.int64), np.array(joint_sizes, np.int64), class_of
    pairs, room = np.zeros((offsets[-1], 2)), max(joint_sizes) ** 2
    _add_pairs(target, joint, *groups, sizes, offsets, np.zeros(room, np.int64), np.zeros(room), pairs)
    return pairs


@lean_kernel
def _add_singles(target: np.ndarray, codes: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(target)):
        value = target[row]
        for factor in range(len(codes)):
            code = codes[factor, row]
            sums[factor, code, 0] += 1
            sums[factor, code, 1] += value
            sums[factor, code, 2] += value * value


@lean_kernel
def _add_pairs(
    target: np.ndarray,
    joint: np.ndarray,
    starts: np.ndarray,
    joint_sizes: np.ndarray,
    class_of: np.ndarray,
    sizes: np.ndarray,
    offsets: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
    pairs: np.ndarray,
) -> None:
    """Group g has the factors from `starts[g]`, and `class_of` gives their classes. `counts` and `sums` are zeros."""
    for one in range(len(joint_sizes)):
        has_own_pairs = starts[one + 1] - starts[one] > 1
        for other in range(one if has_own_pairs else one + 1, len(joint_sizes)):
            width = joint_sizes[other]
            for row in range(len(target)):
                place = np.uint64(joint[one, row]) * np.uint64(width) + np.uint64(joint[other, row])
                counts[place] += 1
                sums[place] += target[row]
            for first in range(starts[one], starts[one + 1]):
                for second in range(max(starts[other], first + 1), starts[other + 1]):
                    for line in range(joint_sizes[one]):
                        start = offsets[first * len(sizes) + second] + class_of[first, line] * sizes[second]
                        for column in range(width):
                            pairs[start + class_of[second, column], 0] += counts[line * width + column]
                            pairs[start + class_of[second, column], 1] += sums[line * width + column]
            for stratum in range(joint_sizes[one] * width):
                counts[stratum], sums[stratum] = 0, 0
