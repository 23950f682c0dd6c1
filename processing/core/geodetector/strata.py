"""One region's classes for each factor, chosen on a sample, and the target's sums within them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..choices import CLASS_METHODS, MOST_CUTS, choose_several, require_between
from ..errors import InputError, counted
from ..runtime.cancellation import checkpoint
from .class_sums import pair_sums, single_sums
from .classes import Cut, Partitions, candidate_cuts
from .nulls import SpatialNull, shuffled_p

MOST_CLASSES, MOST_FACTORS, MOST_REGIONS = 250, 50, 1000
_MOST_STRATA = 20_000_000
FEWEST_ROWS = 6


@dataclass(frozen=True, eq=False)
class Factor:
    name: str
    labels: Sequence[str] | None = None
    """For a categorical factor, whose values are then positions in this list."""
    title: str = ""
    """What reports call it, if not by its name."""
    class_names: Mapping[str, str] = field(default_factory=dict)
    """What reports call the labels, where they are a known product's codes."""


@dataclass(frozen=True)
class DiscretizationOptions:
    """The tools' parameters of the same names."""

    methods: str | Iterable[str] = CLASS_METHODS
    min_classes: int = 3
    max_classes: int = 8
    alpha: float = 0.05

    def __post_init__(self) -> None:
        require_between("MAX_CLASSES", self.max_classes, self.min_classes, MOST_CUTS)
        object.__setattr__(self, "methods", choose_several("METHODS", self.methods, CLASS_METHODS) or CLASS_METHODS)


def check_factor_count(factors: int) -> None:
    if not 0 < factors <= MOST_FACTORS:
        raise InputError(f"GeoDetector needs from 1 to {MOST_FACTORS} factors, not {factors}.")


def check_factors(factors: Sequence[Factor], regions: int, options: DiscretizationOptions) -> None:
    check_factor_count(len(factors))
    if regions > MOST_REGIONS:
        raise InputError(f"There are {regions:,} regions; the limit is {MOST_REGIONS:,}.")
    for factor in factors:
        if factor.labels is not None and len(factor.labels) > MOST_CLASSES:
            raise InputError(
                f"{factor.name} has {len(factor.labels):,} classes; the limit is {MOST_CLASSES}. "
                "If it is a measurement, give it as a continuous factor."
            )
    sizes = np.array([len(factor.labels) if factor.labels else options.max_classes for factor in factors])
    if (strata := (sizes.sum() ** 2 - sizes @ sizes) // 2 * (regions + 1)) > _MOST_STRATA:
        raise InputError(
            f"The pairs of factors have {strata:,} combinations of class and region; the limit is {_MOST_STRATA:,}. "
            "Use fewer factors, classes or regions."
        )


@dataclass(eq=False)
class Binning:
    """How one factor is cut in one region."""

    labels: Sequence[str] = ()
    cut: Cut | None = None
    tried: list[tuple[Cut, float]] = field(default_factory=list)
    p: float | None = None
    """None where the plain F test holds."""
    effective_size: float = np.inf
    """The effective sample size: the number of independent rows that would tell as much as the region's."""
    note: str = ""


class Strata:
    def __init__(
        self,
        factors: Sequence[Factor],
        target: np.ndarray,
        columns: Sequence[np.ndarray],
        options: DiscretizationOptions,
        null: Callable[[np.ndarray], SpatialNull] | None = None,
        advance: Callable[[float], None] = lambda _: checkpoint(),
    ) -> None:
        """Takes a sample of complete rows. `null` makes random maps from the target, unless they are independent.

        `advance` is told the share of the factors that are done, and raises if the run was cancelled.
        """
        self.centre = float(target.mean()) if len(target) else 0.0
        self.binnings = [Binning(factor.labels or ()) for factor in factors]
        self.note = ""
        if len(target) < FEWEST_ROWS:
            too_few = f"only {counted(len(target), 'complete row')}; {FEWEST_ROWS} are needed"
            self.note = too_few if len(target) else "no complete rows"
        elif target.min() == target.max():
            self.note = "the target is constant"
        else:
            self._choose(factors, target - self.centre, columns, options, null(target) if null else None, advance)
        self.sizes = np.array([max(len(binning.labels), 1) for binning in self.binnings])
        self.offsets = np.append(0, np.cumsum(np.triu(np.outer(self.sizes, self.sizes), 1)))
        self.singles = np.zeros((len(factors), self.sizes.max(), 3))
        """Each class's count, and the sum and sum of squares of the target less `centre`."""
        self.pairs = np.zeros((self.offsets[-1], 2))

    def _choose(
        self,
        factors: Sequence[Factor],
        centred: np.ndarray,
        columns: Sequence[np.ndarray],
        options: DiscretizationOptions,
        spatial: SpatialNull | None,
        advance: Callable[[float], None],
    ) -> None:
        # With fewer than two rows a class, q would mostly count the classes.
        counts = range(options.min_classes, min(options.max_classes, len(centred) // 2) + 1)
        searches = {}
        for index, (factor, binning, values) in enumerate(zip(factors, self.binnings, columns, strict=True)):
            advance(index / len(factors))
            if factor.labels is not None:
                if spatial:
                    binning.p, binning.effective_size = spatial.test(values, [np.arange(len(factor.labels))], 0)
                continue
            order = np.argsort(values)
            ordered = values[order].astype(float)
            if counts.stop <= options.max_classes:
                binning.note = f"{len(centred)} rows are too few for {max(counts.stop, counts.start)} classes"
            if not (cuts := candidate_cuts(ordered, list(options.methods), counts)):
                binning.note = binning.note if not counts else ""
                continue
            partitions = Partitions(ordered, [cut.breaks for cut in cuts])
            q = partitions.of(centred[order]) / (centred @ centred)
            best = int(np.argmax(q >= q.max() - 1e-9))
            binning.cut, binning.labels = cuts[best], cuts[best].labels()
            binning.tried = list(zip(cuts, q, strict=True))
            if spatial:
                binning.p, binning.effective_size = spatial.test(values, [cut.breaks for cut in cuts], best)
            else:
                searches[binning] = partitions, q
        for binning, p in zip(searches, shuffled_p(centred, list(searches.values())), strict=True):
            binning.p = p

    def sums(self, target: np.ndarray, columns: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """What these complete rows add to `singles` and `pairs`."""
        codes = np.zeros((len(columns), len(target)), np.uint8)
        for factor_codes, binning, values in zip(codes, self.binnings, columns, strict=True):
            if binning.cut:
                for edge in binning.cut.breaks:
                    factor_codes += values.astype(float, copy=False) > edge
            elif binning.labels:
                factor_codes[:] = values
        centred = target.astype(float) - self.centre
        return single_sums(centred, codes, self.sizes), pair_sums(centred, codes, self.sizes, self.offsets)

    def add(self, sums: tuple[np.ndarray, np.ndarray]) -> None:
        self.singles += sums[0]
        self.pairs += sums[1]

    def pair(self, first: int, second: int) -> np.ndarray:
        """The count and the sum of each combination of two factors' classes."""
        index = first * len(self.sizes) + second
        return self.pairs[self.offsets[index] : self.offsets[index + 1]]
