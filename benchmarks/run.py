"""Runs the benchmarks named on the command line, or all of them, and prints Markdown tables.

`speed` stands for those behind docs/speed.md. Each runs in a process of its own, so the others survive its failure.
"""

import logging
import multiprocessing
import os
import sys
import tempfile
import time
import warnings
from importlib import import_module
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

import harness

# Each benchmark is a function, and this is its module. `scale` is first because its small size compiles the kernels.
SPEED = {
    "scale": "scale",
    "memory": "scale",
    "trend": "trends",
    "zones": "zonal",
    "drivers": "drivers",
    "layouts": "layouts",
    "networks": "networks",
    "desktop": "desktop",
    "obvious": "obvious",
    "providers": "providers",
}
OTHERS = {
    "download": "download",
    "agreement": "zonal",
    "drift": "drift",
    "air": "air",
    "skill": "skill",
    "sampling": "sampling",
    "skill_validation": "skill",
    "change_rates": "changes",
    "heat_truths": "heat",
    "season_rates": "seasons",
    "outlook_rates": "outlook",
}
BENCHMARKS = SPEED | OTHERS


def _run(name: str, folder: Path) -> None:
    warnings.simplefilter("ignore")
    logging.getLogger("landtherm").setLevel(logging.ERROR)
    getattr(import_module(BENCHMARKS[name]), name)(folder)
    sys.exit(bool(harness.failures))


def _succeeds(name: str, parent: str) -> bool:
    start = time.perf_counter()
    print(f"\n## {name}", flush=True)
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        process = multiprocessing.get_context("spawn").Process(target=_run, args=(name, Path(folder)))
        process.start()
        process.join()
    outcome = "FAILED after" if process.exitcode else "took"
    print(f"\n`{name}` {outcome} {time.perf_counter() - start:.0f} s.", flush=True)
    return not process.exitcode


def main(asked: list[str]) -> None:
    names = [name for word in asked or BENCHMARKS for name in (SPEED if word == "speed" else [word])]
    if unknown := set(names) - BENCHMARKS.keys():
        sys.exit(f"No benchmark is called {', '.join(unknown)}. Choose from: speed, {', '.join(BENCHMARKS)}.")
    print(harness.machine(), flush=True)
    with tempfile.TemporaryDirectory() as shared:
        os.environ[harness.SHARED_FOLDER] = shared
        failed = [name for name in names if not _succeeds(name, shared)]
    if failed:
        sys.exit(f"\nThese failed, in whole or in part: {', '.join(failed)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
