"""A table as it was read, and the finding of its fields."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError, listing
from ...products.catalogue import name_key
from ...runtime.job import Job
from . import cells, date_cells
from .missing_codes import without_missing_codes


@dataclass(eq=False)
class Table:
    """Cells as text or as a layer's own types. The frame's index is the row number that the user sees."""

    name: str
    frame: pd.DataFrame
    geometry: np.ndarray | None = None
    crs: str = ""
    separator: str = ""
    """Between the fields of a text file; it hints at the decimal mark."""
    units: dict[str, str] = dataclasses.field(default_factory=dict)
    """What a row of units says of each field."""
    notes: str = ""
    """The text above the header."""
    sheet: str = ""
    """Its name, in a workbook that has several."""
    next_sheet: "Callable[[], Table | None] | None" = None
    """Reads the next table of a workbook, where the user named no sheet."""
    path: Path | None = None
    """The file that it was read from."""
    _dates: dict[str, tuple[np.ndarray, str | None]] = dataclasses.field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def fields(self) -> list[str]:
        return list(self.frame.columns)

    @property
    def row_numbers(self) -> np.ndarray:
        """Each row's position from 1, as text: its name where no field gives one."""
        return np.arange(1, len(self) + 1).astype(str).astype(object)

    def find(self, *names: str) -> str | None:
        """The first field with one of these names, whatever its case or punctuation."""
        evened = {name_key(field): field for field in reversed(self.fields)}
        return next(filter(None, (name if name in self.fields else evened.get(name_key(name)) for name in names)), None)

    def field(self, parameter: str, name: str | None, usual: Sequence[str] = ()) -> str | None:
        """The field that a parameter names or, if it is empty or its default, the first of the `usual` ones."""
        if not name or name in usual[:1]:
            return self.find(*usual)
        if found := self.find(name):
            return found
        raise InputError(f"{self.name} has no field {name!r}. Set {parameter} to one of: {listing(self.fields, 30)}.")

    def require(self, parameter: str, name: str | None, usual: Sequence[str] = ()) -> str:
        if found := self.field(parameter, name, usual):
            return found
        raise InputError(f"Set {parameter} to one of the fields of {self.name}: {listing(self.fields, 30)}.")

    def several(self, parameter: str, names: str | Sequence[str] | None) -> list[str]:
        """The fields of a list, or of a text with commas between them."""
        names = [names] if isinstance(names, str) else names or []
        parts = [part for name in names for part in ([name] if self.find(name) else name.split(",")) if part.strip()]
        return [self.require(parameter, part.strip()) for part in parts]

    def numbers(self, field: str) -> np.ndarray:
        """NaN for empty cells and missing-value codes."""
        return without_missing_codes(self.stored_numbers(field))

    def stored_numbers(self, field: str) -> np.ndarray:
        return cells.numbers(self.frame[field], self.where(field), lambda: self._decimal_mark(field))

    def dates(self, field: str) -> tuple[np.ndarray, str | None]:
        """NaT for empty cells, and the step that the spelling implies."""
        if field not in self._dates:
            self._dates[field] = date_cells.dates(self.frame[field], self.where(field))
        return self._dates[field]

    def texts(self, field: str) -> np.ndarray:
        return cells.texts(self.frame[field], from_text_file=bool(self.separator))

    def is_numeric(self, field: str) -> bool:
        return cells.looks_numeric(self.frame[field])

    def labels(
        self, field: str | None, job: Job, parameter: str = "ZONE_FIELD", usual: Sequence[str] = ("zone",)
    ) -> np.ndarray:
        """A name for each feature: from the field, or its position where there is none."""
        if not (found := self.field(parameter, field, usual)):
            job.info(f"The features of {self.name} are numbered from 1. Set {parameter} to name them by a field.")
            return self.row_numbers
        labels = self.texts(found)
        if (unnamed := labels == "").any():
            job.warn(f"{unnamed.sum()} features of {self.name} have no {found}, and are named by their position.")
        return np.where(unnamed, "feature " + self.row_numbers, labels)

    def where(self, field: str) -> str:
        return f"{self.name}, field {field}"

    def _decimal_mark(self, field: str) -> str | None:
        """What the table as a whole shows, for a field such as 1,234 that is ambiguous alone."""
        marks = {mark for other in self.fields for mark in cells.decimal_marks(self.frame[other].head(2000))}
        if len(marks) == 1:
            return marks.pop()
        has_commas = any("," in text for text in cells.first_cells(self.frame[field], 2000))
        return "." if not marks and not has_commas and self.separator in (",", " ", "") else None
