"""Builds the development environment in .conda/, on a machine that has nothing but Python."""

from __future__ import annotations

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PREFIX = ROOT / ".conda"


def run(*command: object) -> None:
    subprocess.run([str(part) for part in command], check=True, env={**os.environ, "CONDA_ALWAYS_YES": "true"})


def fetch_micromamba(folder: Path) -> Path:
    """Installs conda-forge's micromamba with py-rattler from PyPI."""
    run(sys.executable, "-m", "pip", "install", "--quiet", "--target", folder / "python", "py-rattler>=0.20,<1")
    sys.path.insert(0, str(folder / "python"))
    import rattler

    async def install() -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], ["micromamba"], virtual_packages=machine)
        await rattler.install(records, target_prefix=folder / "micromamba", show_progress=False)

    asyncio.run(install())
    return folder / "micromamba" / "bin" / "micromamba"


def main() -> None:
    shutil.rmtree(PREFIX, ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder:
        found = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        manager = found or fetch_micromamba(Path(folder))
        confirm = [] if Path(manager).name == "conda" else ["--yes"]
        run(manager, "env", "create", *confirm, "--quiet", "--prefix", PREFIX, "--file", ROOT / "environment.yml")
    in_env = ROOT / "scripts" / "in-env"
    run(in_env, "python", "-m", "pip", "install", "--quiet", "--no-deps", "--editable", ROOT)
    # Whatever the checkout is called, QGIS must load it as `landtherm`.
    (PREFIX / "qgis-plugins").mkdir()
    (PREFIX / "qgis-plugins" / "landtherm").symlink_to(Path("..", ".."))
    run(in_env, "qgis_process", "plugins", "enable", "landtherm")


if __name__ == "__main__":
    main()
