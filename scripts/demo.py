"""Runs the main job through qgis_process: a download becomes a trend raster, a report and a map."""

import json
import os
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "demo"


def run(tool: str, **parameters: object) -> dict[str, str]:
    print(f"== landtherm:{tool}", flush=True)
    request = json.dumps({"inputs": {name: value for name, value in parameters.items() if value}}, default=str)
    command = ["qgis_process", "run", f"landtherm:{tool}", "-"]
    finished = subprocess.run(command, input=request, capture_output=True, text=True, check=False)
    if finished.returncode:
        sys.exit(finished.stderr.strip())
    answer = json.loads(finished.stdout)
    for lines in answer["log"].values():
        print("\n".join(lines))
    return answer["results"]


def compare(trend: str, planted: str) -> None:
    import numpy as np
    import rasterio

    with rasterio.open(trend) as found, rasterio.open(planted) as truth:
        error = found.read()[0] - truth.read()[0]
    bias, spread = np.nanmean(error), np.nanmean(error**2) ** 0.5
    print(f"Recovered minus planted trend: mean {bias:+.3f}, RMS {spread:.3f} °C per decade.")


def main() -> None:
    given = os.environ.get("INPUT")
    sample = {} if given else run("sampledata", OUTPUT=FOLDER / "sample")
    source = Path(given or sample["LST"]).expanduser().resolve()
    cube = run("buildcube", INPUT=[source], VARIABLE=os.environ.get("VARIABLE"), OUTPUT=FOLDER / "cube.tif")
    trend = run("trend", INPUT=cube["OUTPUT"], OUTPUT=FOLDER / "trend.tif", REPORT=FOLDER / "trend.html")
    picture = run("exportmap", INPUT=trend["OUTPUT"], OUTPUT=FOLDER / "trend.png")
    if sample:
        compare(trend["OUTPUT"], sample["PLANTED_TREND"])
    print(f"\nMap:    {picture['OUTPUT']}\nRaster: {trend['OUTPUT']} (styled by trend.qml)\nReport: {trend['REPORT']}")


if __name__ == "__main__":
    main()
