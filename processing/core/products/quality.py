"""Turns a catalogue's quality rule into a mask."""

from collections.abc import Mapping
from typing import Any

import numpy as np


class QualityRule:
    def __init__(self, rule: Mapping[str, Any], level: str) -> None:
        self.condition = rule[level]["text"]
        self.text = f"QUALITY={level} ({self.condition})"
        codes = np.arange(2**16)
        # Codes wider than the layer are fill values, such as AppEEARS's -999.
        self._rejected = codes >= 2 ** rule["bits"]
        for bit_field, allowed in rule[level]["allow"].items():
            first, last = map(int, bit_field.split("-"))
            self._rejected |= ~np.isin(codes >> first & (1 << last - first + 1) - 1, allowed)

    def rejects(self, codes: np.ndarray) -> np.ndarray:
        """Takes codes as stored. A declared nodata of 0 is not honoured, because 0 is the best quality."""
        if codes.dtype.kind == "f":
            codes = np.nan_to_num(codes).astype(np.int32)
        return self._rejected.take(codes.astype(np.uint8 if codes.itemsize == 1 else np.uint16, copy=False))
