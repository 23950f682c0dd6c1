"""Whether a trained model is worth using: it must beat the best simple method by more than chance could."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

SIMPLE_METHODS = {
    "climatology": "the usual value for the time of year",
    "trend": "the usual value plus the trend",
    "persistence": "repeating the last value",
    "damped": "damped persistence",
    "linear": "a linear regression on the same rasters",
}
_LEAST_GAIN = 0.01
# Neighbouring forecasts share their weather, so only long blocks of them count as separate evidence.
_BLOCKS = 8
_CONFIDENCE = 0.95


@dataclass(frozen=True)
class Verdict:
    rmse: float
    rival: str
    """The simple method with the lowest error."""
    rival_rmse: float
    is_beyond_chance: bool
    units: str = ""
    reach: str = ""
    """Such as "1 to 4 days ahead"."""

    @classmethod
    def of(cls, errors: pd.DataFrame, units: str = "", step: str = "") -> "Verdict":
        """`errors` has a row for each origin or station, in order: `n`, and each method's sum of squared errors."""
        errors = errors[errors["n"] > 0]
        rival = str(errors.filter(SIMPLE_METHODS).sum().idxmin())
        saved = (errors[rival] - errors["network"]).to_numpy()
        blocks = np.array([block.sum() for block in np.array_split(saved, min(_BLOCKS, len(saved)))])
        is_beyond_chance = len(blocks) > 2 and blocks.mean() > stats.t.ppf(_CONFIDENCE, len(blocks) - 1) * stats.sem(
            blocks
        )
        rmse = np.sqrt(errors[["network", rival]].sum() / errors["n"].sum())
        last = errors["last_lead"].max() if step else 0
        reach = f"1 to {last} {step}s ahead" if last > 1 else f"one {step} ahead" * bool(step)
        return cls(float(rmse["network"]), rival, float(rmse[rival]), bool(is_beyond_chance), units, reach)

    @property
    def gain(self) -> float:
        return 1 - self.rmse / self.rival_rmse if self.rival_rmse else -1.0

    @property
    def is_worth_using(self) -> bool:
        return self.gain >= _LEAST_GAIN and self.is_beyond_chance

    @property
    def headline(self) -> str:
        advice = "Use this model." if self.is_worth_using else "Do not use this model."
        comparison = f"{abs(self.gain):.0%} {'lower' if self.gain > 0 else 'higher'} than"
        if abs(self.gain) < _LEAST_GAIN:
            advice, comparison = "You do not need this model.", "about the same as"
        ours, theirs = (f"{rmse:#.3g} {self.units}".strip() for rmse in (self.rmse, self.rival_rmse))
        error = f"error {self.reach}".strip()
        sentence = (
            f"On data that it never saw, its {error} ({ours}) is {comparison} that of the best simple method, "
            f"which is {SIMPLE_METHODS[self.rival]} ({theirs})."
        )
        is_doubtful = self.gain >= _LEAST_GAIN and not self.is_beyond_chance
        return f"{advice} {sentence}" + " With so little test data, that gain could be chance." * is_doubtful
