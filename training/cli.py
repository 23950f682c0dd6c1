"""The landtherm-train command."""

import argparse
import logging
import sys
from collections.abc import Sequence
from pathlib import Path

from ..processing.core.errors import InputError, LandThermError
from .recipe_file import shipped_recipe


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="landtherm-train", description="Trains, scores and exports a LandTherm model."
    )
    parser.add_argument("recipe", help="a YAML file, or the name of a shipped recipe such as monthly")
    parser.add_argument("--out", type=Path, default=Path("runs"), help="the folder for results (default: runs)")
    parser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto")
    parser.add_argument(
        "--only", nargs="+", default=(), metavar="RUN", help="these runs alone, such as main or 'fold*'"
    )
    parser.add_argument("--restart", action="store_true", help="discard the checkpoints instead of resuming")
    given = parser.parse_args(arguments)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("landtherm").setLevel(logging.INFO)
    try:
        _train(given)
    except LandThermError as error:
        print(f"landtherm-train: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped. Run the same command to resume from the last whole epoch.", file=sys.stderr)
        return 130
    return 0


def _train(given: argparse.Namespace) -> None:
    try:
        import torch

        from .study import run_study
    except ModuleNotFoundError as error:
        raise InputError(f"Training needs {error.name}. Install it with: pip install 'landtherm[training]'") from None
    if given.device == "cuda" and not torch.cuda.is_available():
        raise InputError("--device is cuda, but this PyTorch finds no CUDA device.")
    device = torch.device("cuda" if given.device != "cpu" and torch.cuda.is_available() else "cpu")
    logging.getLogger("landtherm.training").info("Training on %s.", device)
    path = Path(given.recipe)
    path = shipped_recipe(given.recipe) if not path.is_file() and shipped_recipe(given.recipe).is_file() else path
    run_study(path, given.out, device, only=given.only, restart=given.restart)
