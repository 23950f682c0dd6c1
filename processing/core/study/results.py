"""What a study returns."""

from dataclasses import dataclass
from pathlib import Path

from .analyses import Analyses
from .files import StudyFiles
from .findings import LABELS, Finding


@dataclass(frozen=True, eq=False)
class StudyResults:
    title: str
    found: list[Finding]
    analyses: Analyses
    files: StudyFiles

    @property
    def findings(self) -> dict[str, str]:
        """The sentences of the front page, by section."""
        return dict(self.found)

    @property
    def problems(self) -> dict[str, list[str]]:
        """What could not be worked out, and why, by section."""
        return self.analyses.problems

    @property
    def text(self) -> str:
        return "\n".join(f"{LABELS[section]}: {text}" for section, text in self.found)

    @property
    def report(self) -> Path:
        return self.files.report

    @property
    def pdf(self) -> Path | None:
        """None if it could not be made."""
        return self.files.written_pdf

    @property
    def geopackage(self) -> Path:
        return self.files.geopackage

    @property
    def layers(self) -> dict[str, Path]:
        return {name: raster.path for name, raster in self.files.rasters.items()}

    @property
    def maps(self) -> dict[str, Path]:
        return self.files.maps

    @property
    def results(self) -> dict[str, str | Path | None]:
        return {"FINDINGS": self.text, "PDF": self.pdf, "GEOPACKAGE": self.geopackage, "FOLDER": self.files.folder}
