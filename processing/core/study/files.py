"""The folder beside a study's report, which holds its PDF, its GeoPackage, its layers and its maps."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ..choices import require_ending
from ..errors import listing
from ..maps.results import RasterMap, read_result
from ..runtime.job import File, Job, writing
from ..write.destination import Destination
from ..write.rasters import Output
from ..write.tables import TableOutput


class _WorkingRaster(Output):
    """Written in a temporary folder, so that an analysis that fails leaves nothing among the results."""

    def __init__(self, final: Path, job: Job) -> None:
        super().__init__(None, job)
        self.path, self.draft = final, job.scratch_folder() / final.name


@dataclass(frozen=True)
class RasterFile:
    path: Path
    draft: Path
    """Where it is until the job ends."""


class StudyFiles:
    """Create it before the work, to find early that a file cannot be written."""

    def __init__(self, report: File, job: Job) -> None:
        self.report, self.job = Path(report).resolve(), job
        require_ending(self.report, ".html", ".htm")
        self.folder = self.report.with_name(f"{self.report.stem}_results")
        self.pdf, self.geopackage = (self.folder / f"{self.report.stem}{ending}" for ending in (".pdf", ".gpkg"))
        job.resource(self._without_empty_folders)
        self.report_draft, self.pdf_draft = job.draft(self.report), job.draft(self.pdf)
        self.rasters: dict[str, RasterFile] = {}
        self.tables: dict[str, TableOutput] = {}
        self.maps: dict[str, Path] = {}

    @property
    def written_pdf(self) -> Path | None:
        return None if self.pdf in self.job.left_out else self.pdf

    @property
    def links(self) -> dict[str, str]:
        """From the report to the files that could be written."""
        paths = {"PDF": self.written_pdf, "GeoPackage": self.geopackage}
        return {text: path.relative_to(self.report.parent).as_posix() for text, path in paths.items() if path}

    @contextmanager
    def raster(self, name: str) -> Iterator[Output]:
        """It becomes one of the results only if the analysis that writes it succeeds."""
        final = self.folder / "layers" / f"{name}.tif"
        yield (output := _WorkingRaster(final, self.job))
        draft = self.job.draft(final)
        with writing(final):
            for file in output.draft.parent.iterdir():
                shutil.move(file, draft.with_name(file.name.replace(final.name, draft.name)))
        self.rasters[name] = RasterFile(final, draft)

    def maps_of(self, name: str) -> dict[str, RasterMap]:
        """A finished raster's maps, by band."""
        result = read_result(self.rasters[name].draft)
        return {item.panel.band: item for item in (result.maps if result else ()) if isinstance(item, RasterMap)}

    def table(self, name: str) -> TableOutput:
        """A layer of the GeoPackage."""
        self.tables[name] = TableOutput(Destination(self.geopackage, name), self.job)
        return self.tables[name]

    def save_maps(self, pictures: Mapping[str, bytes]) -> None:
        for name, picture in pictures.items():
            self.maps[name] = self.folder / "maps" / f"{name}.png"
            with writing(self.maps[name]):
                self.job.draft(self.maps[name]).write_bytes(picture)

    def warn_about_leftovers(self) -> None:
        """They may be the user's own, so they are never deleted."""
        written = {*self.maps.values(), *(raster.path for raster in self.rasters.values())}
        present = [*self.folder.glob("layers/*.tif"), *self.folder.glob("maps/*.png")]
        names = [path.relative_to(self.folder).as_posix() for path in present if path not in written]
        if names:
            self.job.warn(
                f"{self.folder.name} also holds files that this study did not write: {listing(sorted(names))}."
            )

    @contextmanager
    def _without_empty_folders(self, _: Job) -> Iterator[None]:
        new = [path for path in (self.folder / "layers", self.folder / "maps", self.folder) if not path.exists()]
        try:
            yield
        finally:
            for folder in new:
                with suppress(OSError):
                    folder.rmdir()
