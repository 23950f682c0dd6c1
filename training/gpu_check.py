"""The landtherm-check-gpu command. It imports each package only when a check needs it, and says which are missing."""

import argparse
import importlib.util
import platform
import sys
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from pathlib import Path
from unittest.mock import Mock

_MAP_MODULES = ("affine", "rasterio", "rasterio.crs")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="landtherm-check-gpu",
        description="Checks and times the shipped models and training on this computer's GPU, beside its CPU.",
    )
    parser.add_argument("--only", choices=("models", "training"), help="check this part alone")
    parser.add_argument("files", nargs="*", type=Path, help=".onnx files to check instead of the shipped models")
    given = parser.parse_args(arguments)
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
    from .checks import FAILED, NOT_CHECKED, PASSED, Finding

    def models() -> Iterable[Finding]:
        from .check_models import check_models

        return check_models(given.files)

    def training() -> Iterable[Finding]:
        from .check_training import check_training

        return check_training()

    outcomes = []
    parts: dict[str, Callable[[], Iterable[Finding]]] = {"models": models, "training": training}
    for name in [given.only] if given.only else parts:
        print(f"\n{name.capitalize()}")
        try:
            _import_cards()
            findings = parts[name]()
        except ImportError as error:
            findings = [Finding.of_error(name, error)]
        for finding in findings:
            print(f"  {finding}", flush=True)
            outcomes.append(finding.outcome)
    passed, failed, left = (outcomes.count(outcome) for outcome in (PASSED, FAILED, NOT_CHECKED))
    print(f"\nOn a GPU: {passed} passed. Failed: {failed}. Not checked: {left}.")
    return int(failed > 0)


def _import_cards() -> None:
    """A card may name a grid, whose module imports rasterio. No check opens a map, so stand-ins will do for that."""
    absent = [name for name in _MAP_MODULES if not importlib.util.find_spec(name.partition(".")[0])]
    sys.modules.update(dict.fromkeys(absent, Mock()))
    try:
        import_module("..processing.core.models.card", __package__)
    finally:
        for name in absent:
            del sys.modules[name]


if __name__ == "__main__":
    # In a checkout, whose folder may have any name, this module is not yet part of the package.
    spec = importlib.util.spec_from_file_location("landtherm", Path(__file__).resolve().parents[1] / "__init__.py")
    sys.modules.setdefault("landtherm", importlib.util.module_from_spec(spec))  # type: ignore[arg-type]
    sys.exit(import_module("landtherm.training.gpu_check").main())
