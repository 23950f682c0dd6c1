"""The factor, interaction, risk and ecological detectors, from each region's sums."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import special

from ..choices import ALL
from ..errors import InputError, in_words, naming
from ..runtime.job import Job
from ..trends.false_discovery import discoveries
from .detection import Detection
from .nulls import anova_p
from .strata import Factor, Strata

STRONG_Q = 0.15
_TOLERANCE, _ROUNDING = 1e-9, 1e-13
_COLUMNS = {
    "factors": "region factor q p p_noncentral selected classes method n note significant",
    "interactions": "region factor1 factor2 q type q1 q2",
    "risk": "region factor class n mean std",
    "risk_tests": "region factor class1 class2 difference p significant",
    "ecological": "region factor1 factor2 stronger f p significant",
    "search": "region factor method classes q chosen breaks classes_asked",
}


def detect(
    target: str,
    factors: Sequence[Factor],
    regions: Mapping[str, Strata],
    alpha: float,
    job: Job,
    *,
    unit: str,
    is_spatial: bool,
    title: str = "",
) -> Detection:
    """`title` is what the target is called in a sentence, if not by its name."""
    rows: dict[str, list[tuple]] = defaultdict(list)
    for region, strata in regions.items():
        for table, region_rows in _Region([factor.name for factor in factors], strata, alpha).tables().items():
            rows[table] += [(region, *row) for row in region_rows]
    tables = {name: pd.DataFrame(rows[name], columns=columns.split()) for name, columns in _COLUMNS.items()}
    problems = _problems(rows["factors"])
    if tables["factors"].q.isna().all():
        raise InputError(f"{target} cannot be analysed: {regions[ALL].note or '; '.join(problems[:5])}.")
    for problem in problems[:20]:
        job.warn(f"{problem}.")
    described = {factor.name: factor for factor in factors}
    found = Detection(target, is_spatial, unit=unit, title=title or target, described=described, alpha=alpha, **tables)
    job.info(found.headline)
    return found


def _problems(factors: Sequence[tuple]) -> list[str]:
    """A sentence for each distinct note in the rows of the factors' table."""
    noted: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for region, factor, *_, note, _significant in factors:
        if note:
            noted[note].append((factor, region))
    return [
        f"{in_words(dict.fromkeys(factor for factor, _ in places))} in "
        f"{naming('region', dict.fromkeys(region for _, region in places))}: {note}"
        for note, places in noted.items()
    ]


def interaction_type(both: float, first: float, second: float) -> str:
    if abs(both - first - second) <= _TOLERANCE:
        return "independent"
    if both > first + second:
        return "nonlinear enhancement"
    if both > max(first, second) + _TOLERANCE:
        return "two-factor enhancement"
    return "nonlinear attenuation" if both < min(first, second) - _TOLERANCE else "single-factor attenuation"


class _Region:
    def __init__(self, names: Sequence[str], strata: Strata, alpha: float) -> None:
        self.names, self.strata, self.alpha = names, strata, alpha
        count, self.sum, squares = strata.singles[0].sum(axis=0)
        self.rows = int(count)
        self.total = squares - self.sum**2 / max(count, 1)
        self.classes = np.count_nonzero(strata.singles[:, :, 0], axis=1).tolist()
        self.problems = [self._problem(index) for index in range(len(names))]
        self.q = {
            index: self._explained(strata.singles[index]) for index, problem in enumerate(self.problems) if not problem
        }

    def _problem(self, index: int) -> str:
        binning, classes = self.strata.binnings[index], self.classes[index]
        if classes < 2 or self.strata.note:
            return self.strata.note or binning.note or "the factor has only one class"
        return f"{self.rows} rows are too few for {classes} classes" if classes > self.rows / 2 else ""

    def _explained(self, sums: np.ndarray) -> float:
        """q = 1 - SSW / SST, with one-member strata kept."""
        between = (sums[:, 1] ** 2 / np.maximum(sums[:, 0], 1)).sum() - self.sum**2 / self.rows
        return float(min(max(between / self.total, 0), 1))

    def tables(self) -> dict[str, list[tuple]]:
        names, q = self.names, self.q
        joint = {pair: self._explained(self.strata.pair(*pair)) for pair in itertools.combinations(q, 2)}
        highest = max(joint.values(), default=0)
        strongest = next((pair for pair, both in joint.items() if both >= highest - _ROUNDING), ())
        tables: dict[str, list[tuple]] = defaultdict(list)
        factors = [self._factor(index, selected=index in strongest) for index in range(len(names))]
        p = np.array([p for _, p, *_ in factors])
        significant = discoveries(p, self.alpha)
        for index, name in enumerate(names):
            tables["factors"].append((name, *factors[index], significant[index]))
            if index in q:
                for table, rows in self._classes(index).items():
                    tables[table] += [(name, *row) for row in rows]
        for (a, b), both in joint.items():
            tables["interactions"].append((names[a], names[b], both, interaction_type(both, q[a], q[b]), q[a], q[b]))
            tables["ecological"].append((names[a], names[b], *self._ecological(a, b)))
        return tables

    def _factor(self, index: int, *, selected: bool) -> tuple:
        binning, classes = self.strata.binnings[index], self.classes[index]
        method = binning.cut.method if binning.cut else "given" if binning.labels else ""
        if index not in self.q:
            return np.nan, np.nan, np.nan, False, classes, method, self.rows, self.problems[index]
        q = self.q[index]
        p = float(anova_p(q, classes, self.rows)) if binning.p is None else binning.p
        return q, p, self._noncentral_p(index), selected or q > STRONG_Q, classes, method, self.rows, binning.note

    def _noncentral_p(self, index: int) -> float:
        """As R's geodetector prints it. It changes when a constant is added to the target."""
        counts, sums, _ = self.strata.singles[index][self.strata.singles[index, :, 0] > 0].T
        means, between, within = sums / counts + self.strata.centre, len(counts) - 1, self.rows - len(counts)
        shift = max(means @ means - (np.sqrt(counts) @ means) ** 2 / self.rows, 0) / (self.total / (self.rows - 1))
        f = within / between * self.q[index] / max(1 - self.q[index], 1e-300)
        # Far out in either tail the series does not converge, and the answer is plain.
        # Slow to import, but older versions of special.ncfdtr are good to only four decimals.
        from scipy.stats import ncf

        p = ncf.sf(f, between, within, shift) if shift < 1e8 else np.nan
        return float(f * between < shift + between) if np.isnan(p) else float(p)

    def _classes(self, index: int) -> dict[str, list[tuple]]:
        """Class means, Welch's test of each pair of them, and the cuts that were tried."""
        binning = self.strata.binnings[index]
        present = np.flatnonzero(self.strata.singles[index, :, 0])
        labels, (counts, sums, squares) = (
            np.array(binning.labels, object)[present],
            self.strata.singles[index, present].T,
        )
        a, b = np.triu_indices(len(present), 1)
        with np.errstate(invalid="ignore", divide="ignore"):
            means, variances = (
                sums / counts,
                np.where(counts > 1, np.maximum(squares - sums**2 / counts, 0) / (counts - 1), np.nan),
            )
            effective = counts * self._effective_size(index) / self.rows
            errors = np.where(effective > 1, variances / effective, np.nan)
            freedom = (errors[a] + errors[b]) ** 2 / (
                errors[a] ** 2 / (effective[a] - 1) + errors[b] ** 2 / (effective[b] - 1)
            )
            p = 2 * special.stdtr(freedom, -np.abs(means[a] - means[b]) / np.sqrt(errors[a] + errors[b]))
        return {
            "risk": list(zip(labels, counts.astype(int), means + self.strata.centre, np.sqrt(variances), strict=True)),
            "risk_tests": list(zip(labels[a], labels[b], means[a] - means[b], p, p < self.alpha, strict=True)),
            "search": [
                (cut.method, cut.classes, q, cut is binning.cut, cut.breaks_text, cut.asked) for cut, q in binning.tried
            ],
        }

    def _effective_size(self, *indices: int) -> float:
        return float(np.min([self.rows, *(self.strata.binnings[index].effective_size for index in indices)]))

    def _ecological(self, a: int, b: int) -> tuple:
        """The larger unexplained variance over the smaller, tested both ways, so the order does not matter."""
        weaker, stronger = sorted((a, b), key=lambda index: (self.q[index], self.names[index]))
        f, freedom = max(1 - self.q[weaker], 1e-15) / max(1 - self.q[stronger], 1e-15), self._effective_size(a, b) - 1
        p = min(2 * float(special.fdtrc(freedom, freedom, f)), 1.0)
        return self.names[stronger], f, p, p < self.alpha


def region_names(names: Sequence[str]) -> list[str]:
    """The whole area, then each region."""
    return [ALL, *(f"{name} (region)" if name == ALL else name for name in names)]
