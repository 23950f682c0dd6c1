"""Starts QGIS's Python in a process of its own, with no console window."""

import os
import subprocess  # nosec B404: it runs this same Python, with no shell
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

from ..errors import LandThermError

PACKAGE = __name__.rpartition(".processing.")[0]
# A script may have found the plugin through its working folder, which the process does not share.
_ABOVE_THE_PLUGIN = Path(__file__).parents[4]


def start_python(
    arguments: Sequence[str],
    work: Path,
    log: IO[bytes],
    *,
    path: Sequence[str] = (),
    variables: Mapping[str, str] | None = None,
    is_background: bool = False,
) -> subprocess.Popen:
    """It looks in `path`, and then sees what QGIS sees. Its temporary files go into `work`."""
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([*path, *filter(None, sys.path), str(_ABOVE_THE_PLUGIN)]),
        "PYTHONUNBUFFERED": "1",
        "PYTHONIOENCODING": "utf-8",
        "TMPDIR": str(work),
        "ORT_DISABLE_TELEMETRY": "1",
        **(variables or {}),
    }
    priority = getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0) if is_background else 0
    process = subprocess.Popen(  # nosec B603: the arguments are package names and paths of our own
        [executable(), *arguments],
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=subprocess.STDOUT,
        env=environment,
        cwd=work,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0) | priority,
    )
    if is_background and sys.platform != "win32":
        os.setpriority(os.PRIO_PROCESS, process.pid, min(os.getpriority(os.PRIO_PROCESS, 0) + 10, 19))
    return process


def executable() -> Path:
    """On Windows and macOS, sys.executable is QGIS itself."""
    names = (f"python{sys.version_info.major}.{sys.version_info.minor}", "python.exe", "python3")
    beside = Path(sys.executable).parent
    # In QGIS for macOS, only this script tells Python where its library is.
    candidates = [beside / "python"] if sys.platform == "darwin" else []
    folders = (Path(sys.prefix), Path(sys.prefix, "bin"), beside, beside / "bin")
    for candidate in [*candidates, *(folder / name for folder in folders for name in names)]:
        if candidate.is_file():
            return candidate
    raise LandThermError(f"Cannot find QGIS's Python under {sys.prefix}. Install the packages with pip by hand.")
