"""Times other tools. Runs in .peers/, and prints its answer as JSON."""

import json
import sys
import time
import warnings

import numpy as np
import rasterio


def trend(path: str) -> dict[str, float]:
    """Seconds a cell for Hamed and Rao's test, on a sample that is already in memory."""
    import pymannkendall
    from skyborn.calc import mann_kendall_multidim

    with rasterio.open(path) as file:
        series = file.read(window=((0, 128), (0, 128))).reshape(file.count, -1).astype(float)
    runs = {
        "skyborn": lambda sample: mann_kendall_multidim(sample, test="hamed_rao"),
        "pymannkendall": lambda sample: [pymannkendall.hamed_rao_modification_test(cell) for cell in sample.T],
    }
    answers = {}
    for name, run in runs.items():
        cells, elapsed = 4, 0.0
        while elapsed < 1.5 and cells < series.shape[1]:
            cells *= 2
            start = time.perf_counter()
            run(np.ascontiguousarray(series[:, :cells]))
            elapsed = time.perf_counter() - start
        answers[name] = elapsed / cells
    return answers


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))))
