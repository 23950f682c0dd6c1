"""A long report with a front page, as HTML and as a PDF from the same content."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from ..runtime.job import Job, writing
from .rendering import FOLDER, picture, write_html

DPI = 190


class Interval(NamedTuple):
    """A table cell that is drawn as a point on a line. The cells of a column share one scale."""

    value: float
    low: float
    high: float
    is_significant: bool


class Number(str):
    """A table cell that is aligned on the right."""

    __slots__ = ()


@dataclass
class Document:
    """Templates get text only as data, so nothing that a user wrote is ever read as markup."""

    title: str
    subtitle: list[str]
    footer: str
    key_figures: list[dict[str, str]] = field(default_factory=list)
    findings: list[dict[str, str]] = field(default_factory=list)
    key: str = ""
    """Explains the words of the findings."""
    cover: dict[str, str] | None = None
    items: list[dict[str, Any]] = field(default_factory=list)
    images: dict[str, bytes] = field(default_factory=dict)
    maps: dict[str, bytes] = field(default_factory=dict)
    """The images that have a name of their own."""

    def key_figure(self, value: str, label: str, detail: str = "") -> None:
        self.key_figures.append({"value": _typeset(value), "label": label, "detail": _typeset(detail)})

    def finding(self, section: str, label: str, text: str) -> None:
        self.findings.append({"section": section, "label": label, "text": _typeset(text)})

    def section(self, name: str, title: str, lead: str = "") -> None:
        self.items.append({"kind": "section", "name": name, "text": title, "lead": _typeset(lead)})

    def heading(self, text: str) -> None:
        self.items.append({"kind": "heading", "text": text})

    def paragraph(self, *sentences: str, small: bool = False) -> None:
        if text := " ".join(filter(None, sentences)):
            self.items.append({"kind": "small" if small else "paragraph", "text": _typeset(text)})

    def note(self, text: str) -> None:
        self.items.append({"kind": "note", "text": _typeset(text)})

    def reference(self, text: str) -> None:
        self.items.append({"kind": "reference", "text": text})

    def figure(self, figure: Figure, caption: str, map_name: str = "") -> None:
        number, image = 1 + sum(item["kind"] == "figure" for item in self.items), self._image(figure)
        self.items.append({"kind": "figure", "image": image, "number": number, "text": _typeset(caption)})
        if map_name:
            self.maps[map_name] = self.images[image]

    def cover_figure(self, figure: Figure, description: str) -> None:
        """Below the findings. In the PDF it takes the room that they leave on the front page."""
        self.cover = {"image": self._image(figure), "text": description}

    def _image(self, figure: Figure) -> str:
        self.images[name := f"{len(self.images) + 1}.png"] = picture(figure, DPI)
        return name

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str | Interval]], caption: str = "") -> None:
        columns = [_column(cells) for cells in zip(*rows, strict=True)]
        if columns:
            kinds, cells = zip(*columns, strict=True)
            table = {"header": list(header), "kinds": kinds, "rows": list(zip(*cells, strict=True))}
            self.items.append({"kind": "table", "text": caption, **table})

    def save_html(self, path: Path, links: Mapping[str, str], job: Job) -> None:
        """`links` gives the path behind each text."""
        write_html("document.html", path, job, page=self, links=links)

    def save_pdf(self, path: Path, job: Job) -> None:
        import typst

        folder = job.scratch_folder()
        content = {name: value for name, value in vars(self).items() if name not in ("images", "maps")}
        files = {"content.json": json.dumps(content).encode(), "main.typ": (FOLDER / "document.typ").read_bytes()}
        # matplotlib's font is the last resort on a machine that has none of the template's.
        fonts = str(Path(matplotlib.get_data_path(), "fonts", "ttf"))
        with writing(path):
            for name, data in (files | self.images).items():
                (folder / name).write_bytes(data)
            path.write_bytes(typst.compile(str(folder / "main.typ"), font_paths=[fonts]))


def _typeset(text: str) -> str:
    """With true minus signs, and units that stay beside their numbers. Names in quotation marks keep their text."""
    parts = re.split(r'("[^"]*")', text)
    for index in range(0, len(parts), 2):
        parts[index] = re.sub(r"(?<![^\s(])-(?=\d)", "\N{MINUS SIGN}", parts[index])
        parts[index] = re.sub(r"(?<=\d) (?=°|km|m\b)", "\N{NO-BREAK SPACE}", parts[index])
    for index in range(1, len(parts), 2):
        # A name in Arabic or Hebrew script would otherwise carry the numbers after it along to its left.
        if any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in parts[index]):
            parts[index] = f'"\N{FIRST STRONG ISOLATE}{parts[index][1:-1]}\N{POP DIRECTIONAL ISOLATE}"'
    return "".join(parts)


def _column(cells: Sequence[str | Interval]) -> tuple[str, list[Any]]:
    """Its kind, and its cells. An interval's numbers become shares of the column's width."""
    if isinstance(cells[0], Number):
        return "number", [_typeset(str(cell)) for cell in cells]
    if isinstance(cells[0], str):
        return "text", list(cells)
    intervals = [cell for cell in cells if isinstance(cell, Interval) and np.isfinite(cell[:3]).all()]
    low, high = min([0, *(cell.low for cell in intervals)]), max([0, *(cell.high for cell in intervals)])

    def placed(cell: Interval) -> dict[str, float | bool]:
        numbers = {"value": cell.value, "low": cell.low, "high": cell.high, "zero": 0.0}
        shares = {name: round(0.04 + 0.92 * float((x - low) / (high - low or 1)), 4) for name, x in numbers.items()}
        return shares | {"is_significant": bool(cell.is_significant), "is_rising": bool(cell.value > 0)}

    return "interval", [placed(cell) if isinstance(cell, Interval) and cell in intervals else None for cell in cells]
