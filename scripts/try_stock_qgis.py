"""Tries dist/landtherm.zip as a new user would, in a QGIS 3.40 with no other packages and an empty profile.

It needs micromamba and Xvfb, and the real data in LANDTHERM_DATA. Pictures go to .stock/pictures/.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
STOCK = Path(os.environ.get("LANDTHERM_STOCK", ROOT / ".stock"))
DATA = Path(os.environ.get("LANDTHERM_DATA", ROOT / "../shared/data")).resolve()
PARTS = {"tutorial": "buffalo-appeears-2000-2017", "croatia": "croatia-2006", "india": "imd-india-daily"}
"""With the data of each."""


def start_afresh(work: Path) -> None:
    for folder in (work, STOCK / "pictures"):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    # Copies, because QGIS opens NetCDF files for writing.
    for path in (path for name in PARTS.values() for path in (DATA / name).rglob("*") if path.is_file()):
        (copy := work / path.relative_to(DATA)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    shutil.copyfile(ROOT / "dist/landtherm.zip", work / "landtherm.zip")
    # QGIS would fetch a font from the internet by itself.
    (settings := work / "profiles/default/QGIS").mkdir(parents=True)
    (settings / "QGIS3.ini").write_text("[fonts]\ndownloadMissingFonts=false\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=list(PARTS), help="what to do after installing")
    parser.add_argument("--keep", action="store_true", help="go on with what the last run installed")
    options, prefix, work = parser.parse_args(), STOCK / "qgis", STOCK / "work"
    if not prefix.exists():
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run(
            ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, *channel, "qgis=3.40"], check=True
        )
    if not options.keep:
        start_afresh(work)
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "QGIS", "QT_"))}
    environment |= {
        "PYTHONPATH": str(ROOT / "scripts"),
        "LANDTHERM_PARTS": " ".join(options.parts),
        "LANDTHERM_TRAINING_HOME": str(work / "training"),
    }
    screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1500x900x24"]
    script = str(ROOT / "scripts/new_user.py")
    desktop = ["qgis", "--nologo", "--noversioncheck", "--profiles-path", str(work), "--code", script]
    command = [*screen, "micromamba", "run", "--prefix", str(prefix), *desktop]
    sys.exit(subprocess.run(command, cwd=work, env=environment).returncode)


if __name__ == "__main__":
    main()
