"""GeoDetector's sums and classes against plain counting."""

import itertools

import numpy as np
import pandas as pd
import pytest

from landtherm import api
from landtherm.processing.core.geodetector.class_sums import pair_sums


@pytest.mark.parametrize("rows", [0, 5, 700, 40_000])
@pytest.mark.parametrize("sizes", [[3], [2, 2, 2, 2, 2, 2, 2], [8, 8, 1, 250, 1, 3, 5, 4, 64, 7]])
def test_factors_that_are_summed_in_groups_give_each_pair_its_own_sums(sizes, rows):
    random, sizes = np.random.default_rng(rows), np.array(sizes)
    target, codes = random.normal(size=rows), random.integers(sizes[:, None], size=(len(sizes), rows))
    offsets = np.append(0, np.cumsum(np.triu(np.outer(sizes, sizes), 1)))
    expected = [np.empty((0, 2))]
    for a, b in itertools.combinations(range(len(sizes)), 2):
        strata, count = codes[a] * sizes[b] + codes[b], sizes[a] * sizes[b]
        expected.append(np.transpose([np.bincount(strata, minlength=count), np.bincount(strata, target, count)]))
    found = pair_sums(target, codes.astype(np.uint8), sizes, offsets)
    np.testing.assert_allclose(found, np.concatenate(expected), atol=1e-10)


@pytest.mark.parametrize("codes", [[0, 7, 12], [3, 65_536, 9], [-2, 0, 70_000]])
def test_whole_numbers_give_the_same_classes_however_they_are_stored(codes):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"cover": random.choice(codes, 60), "heat": random.normal(size=60)})
    expected = table.groupby("cover").heat.mean()
    for dtype in ("int32", "int64", "Int64", float, str):
        risk = api.geodetector_table(table.astype({"cover": dtype}), "heat", categorical=["cover"]).risk
        assert risk["class"].tolist() == expected.index.astype(str).tolist()
        np.testing.assert_allclose(risk["mean"], expected)
