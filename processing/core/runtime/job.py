"""One run of one tool: its log, progress and cancel, and outputs that appear only when all are whole."""

import json
import logging
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import accumulate, pairwise
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from ....version import __version__
from ..errors import CancelledError, InputError, LandThermError, OutputError, listing
from . import drafts, geopackage
from .settings import Settings

File = str | PathLike[str]
Item = TypeVar("Item")
logger = logging.getLogger("landtherm")


class Feedback:
    """Where a job reports. This one logs; Processing supplies its own."""

    def info(self, message: str) -> None:
        logger.info(message)

    def warn(self, message: str) -> None:
        logger.warning(message)

    def progress(self, fraction: float) -> None:
        pass

    def cancelled(self) -> bool:
        return False

    def publishing(self) -> None:
        """The job looks for a cancel once more after this, and then cannot stop until its outputs are in place."""


class Silence(Feedback):
    """For work whose messages would only repeat, or mean nothing to the user."""

    def info(self, message: str) -> None:
        pass

    def warn(self, message: str) -> None:
        pass


@dataclass(frozen=True)
class _Output:
    final: Path
    draft: Path
    layers: frozenset[str]
    """In lower case, for a part of a GeoPackage. Empty for a whole file."""

    def layers_beside(self) -> set[str] | None:
        """What the GeoPackage that it joins holds now, or None if it will be a new file."""
        with writing(self.final):
            return geopackage.layers_in(self.final) if self.layers else None


class Job:
    """A context manager: leaving it normally publishes the outputs, and an exception discards them."""

    def __init__(
        self,
        tool: str,
        parameters: Mapping[str, Any] | None = None,
        feedback: Feedback | None = None,
        settings: Settings | None = None,
        open_files: drafts.OpenFiles | None = None,
    ) -> None:
        self.tool = tool
        self.parameters = dict(parameters or {})
        self.feedback = feedback or Feedback()
        self.settings = settings or Settings.resolve()
        self.warnings: list[str] = []
        self._said: set[str] = set()
        self.left_out: set[Path] = set()
        """The outputs whose `accessory` failed."""
        self._open_files = open_files or drafts.OpenFiles()
        self._inputs: set[object] = set()
        self._input_layers: dict[object, set[str]] = {}
        self._outputs: list[_Output] = []
        self._span = (0.0, 1.0)
        self._resources: dict[Callable, Any] = {}
        self._cleanup = ExitStack()

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self._cleanup:
            if error is None:
                self.feedback.publishing()
                self.check_cancelled()
                self._publish()

    def info(self, message: str, *, once: bool = False) -> None:
        if not (once and message in self._said):
            self._said.add(message)
            self.feedback.info(message)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            self.feedback.warn(message)

    def check_cancelled(self) -> None:
        if self.feedback.cancelled():
            raise CancelledError

    def progress(self, fraction: float) -> None:
        start, length = self._span
        self.feedback.progress(start + length * fraction)

    def advance(self, fraction: float) -> None:
        """Reports progress, and stops here if the user has cancelled."""
        self.progress(fraction)
        self.check_cancelled()

    @contextmanager
    def phase(self, start: float, end: float) -> Iterator[None]:
        """Maps the progress reported inside onto this part of the enclosing phase."""
        outer = offset, length = self._span
        self._span = (offset + length * start, length * (end - start))
        try:
            yield
        finally:
            self._span = outer

    def each(self, items: Sequence[Item], costs: Iterable[float] | None = None) -> Iterator[Item]:
        """Yields each item within a phase of its own, as long as its share of the costs, which default to equal."""
        edges = [0, *accumulate([1] * len(items) if costs is None else costs)]
        for item, (start, end) in zip(items, pairwise(edges), strict=True):
            self.check_cancelled()
            with self.phase(start / edges[-1], end / edges[-1]):
                yield item
                self.progress(1)

    @property
    def provenance(self) -> dict[str, str]:
        return {
            "landtherm_tool": self.tool,
            "landtherm_version": __version__,
            "landtherm_parameters": json.dumps(_brief(self.parameters), ensure_ascii=False),
        }

    def reads(self, paths: Iterable[str | Path]) -> None:
        """Declares input files, which no output may replace."""
        self._inputs.update(map(_identity, paths))
        self._protect_inputs()

    def reads_layer(self, path: File, layer: str) -> None:
        """Says which layer of an input GeoPackage is read, or "" for any. Outputs may replace its other layers."""
        self._input_layers.setdefault(_identity(path), set()).add(layer.lower())

    def draft(self, output: File, layers: Iterable[str] = ()) -> Path:
        """The temporary path to write `output` under. Making its folder now finds an unwritable place early.

        With `layers`, the draft is a GeoPackage of these, and they join the other layers of `output`.
        """
        final, names = Path(output).resolve(), frozenset(map(str.lower, layers))
        for other in self._outputs:
            if other.final == final and (other.layers & names or not (other.layers and names)):
                raise InputError(f"Two outputs would both be written to {final}. Give each its own name.")
        if final.is_dir():
            raise OutputError(f"Cannot write {final}: it is a folder.")
        with writing(final):
            draft = self._cleanup.enter_context(drafts.draft_of(final))
        self._outputs.append(added := _Output(final, draft, names))
        self._protect_inputs()
        with writing(final):
            if added.layers_beside() is not None:
                geopackage.require_writable(final)
            elif not drafts.is_replaceable(final):
                with self._open_files.closed(final):
                    drafts.wait_until_replaceable(final)
        return draft

    @contextmanager
    def accessory(self, what: str, draft: Path | None = None) -> Iterator[None]:
        """For a report or a style. If it fails, it is left out with a warning, and the other outputs are kept."""
        earlier = [output for output in self._outputs if output.draft != draft]
        try:
            yield
        except CancelledError:
            raise
        except Exception as error:
            logger.debug("The %s failed.", what, exc_info=True)
            self.left_out |= {output.final for output in self._outputs if output not in earlier}
            self._outputs = earlier
            cause = error if isinstance(error, LandThermError) else f"{type(error).__name__}: {error}"
            self.warn(f"The {what} could not be written, but the other results are complete. {cause}")

    def draft_if(self, output: File | None) -> Path | None:
        """For an output that may be left out."""
        return self.draft(output) if output else None

    def resource(self, opener: Callable[["Job"], AbstractContextManager[Item]]) -> Item:
        """Opened when it is first asked for, and closed when the job ends."""
        if opener not in self._resources:
            self._resources[opener] = self._cleanup.enter_context(opener(self))
        return self._resources[opener]

    def scratch_folder(self) -> Path:
        folder = tempfile.TemporaryDirectory(prefix="landtherm-", ignore_cleanup_errors=True)
        return Path(self._cleanup.enter_context(folder))

    def _protect_inputs(self) -> None:
        for output in self._outputs:
            if (identity := _identity(output.final)) is None or identity not in self._inputs:
                continue
            if (present := output.layers_beside()) is None:
                raise InputError(
                    f"{output.final} is an input and would be overwritten. Choose another name for the output."
                )
            read = self._input_layers.get(identity, {""})
            if clash := output.layers & (present if "" in read else read):
                raise InputError(
                    f"The layer {min(clash)} of {output.final} is an input and would be overwritten. "
                    "Choose another name for the output."
                )

    def _publish(self) -> None:
        files: dict[Path, _Output] = {}
        for output in self._outputs:
            if (first := files.setdefault(output.final, output)) is not output:
                with writing(output.final):
                    geopackage.merge(output.draft, first.draft)
        try:
            # Joining a GeoPackage may fail where renaming would not, so it comes first.
            for output in [output for output in files.values() if output.layers_beside() is not None]:
                with writing(output.final):
                    geopackage.merge(output.draft, output.final)
                del files[output.final]
                layers = [name for item in self._outputs if item.final == output.final for name in item.layers]
                self._open_files.changed(output.final, layers)
            for output in list(files.values()):
                with self._open_files.closed(output.final), writing(output.final):
                    drafts.publish(output.draft, output.final)
        except OutputError as error:
            if kept := _keep_aside([output for output in files.values() if output.draft.exists()]):
                raise OutputError(f"{str(error).rstrip('.')}. The result was kept as {listing(kept)}.") from error
            raise


def _keep_aside(outputs: Sequence[_Output]) -> list[Path]:
    """Gives finished results other names, when they cannot have their own."""
    kept = []
    for output, spare in zip(outputs, drafts.spare_names([output.final for output in outputs]), strict=True):
        with suppress(OSError):
            drafts.publish(output.draft, spare)
            kept.append(spare)
    return kept


@contextmanager
def writing(path: str | Path) -> Iterator[None]:
    """Turns a failed write into an error that names the file."""
    try:
        yield
    except OutputError:
        raise
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error.__cause__ or error}") from error


def _identity(path: File) -> tuple[int, int | str] | None:
    """The same for every name of one file, whatever its links or letter case."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino or str(Path(path).resolve())


def _brief(value: Any) -> Any:
    """A parameter as outputs record it. Results get shared, so folder names stay out of them."""
    if isinstance(value, Mapping):
        return {key: _brief(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_brief(item) for item in value[:20]] + ([f"{len(value) - 20} more"] if len(value) > 20 else [])
    if isinstance(value, PathLike) or (isinstance(value, str) and Path(value).is_absolute()):
        return Path(value).name
    if isinstance(value, str | int | float):
        return value
    name = getattr(value, "name", None)  # Of a data frame, this may be a column
    return _brief(name if isinstance(name, str) and name else type(value).__name__)
