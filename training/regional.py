"""One run of a static recipe: in each fold, select predictors and train a network for each region."""

import copy
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from ..processing.core.air_temperature.derived import offsets_on
from ..processing.core.cube.quantity import CELSIUS, Quantity, is_temperature
from ..processing.core.errors import InputError
from ..processing.core.models.candidates import described
from ..processing.core.models.card import Card, Channel, Region
from ..processing.core.models.derivation import Derivation
from ..processing.core.train.messages import FITTING
from . import loop
from .batch import Batch
from .derived import given_predictors, is_fixed, read_by_network, with_date_offsets
from .export import export
from .networks import make_network
from .networks.dnn import ByRegion, Dnn
from .recipe import Recipe, StationData, temperature_units
from .run import Outcome, TrainingContext
from .station_scores import baseline_predictions, errors_by_station, score_stations
from .stations import FOLDS, area_of_stations, read_rows, select_predictors

POOLED = "pooled"


@dataclass(frozen=True, eq=False)
class _Part:
    x: torch.Tensor
    y: torch.Tensor
    batch: int
    jitter: torch.Tensor

    def __len__(self) -> int:
        return -(-len(self.x) // self.batch)

    def epoch(self, rng: np.random.Generator) -> Iterator[Batch]:
        x = self.x + self.jitter * torch.from_numpy(rng.standard_normal(self.x.shape, np.float32))
        for rows in np.array_split(rng.permutation(len(x)), len(self)):
            yield Batch(x[rows], self.y[rows], torch.zeros(()), torch.ones(()))


@dataclass(frozen=True, eq=False)
class _Trainer:
    recipe: Recipe
    data: StationData
    channels: tuple[Channel, ...]
    derivation: Derivation | None
    folder: Path
    context: TrainingContext

    def regional(
        self, rows: pd.DataFrame, stopping: int, regions: list[str], label: str
    ) -> tuple[Card, list[Dnn], Dnn, pd.DataFrame]:
        """The card, each region's network, the pooled one and the selections. `stopping` is the validation fold."""
        channels = _measured(self.channels, rows[rows["fold"] != stopping], given=self.recipe.channels)
        card = with_date_offsets(Card(self.recipe.name, "static", channels, derivation=self.derivation), rows)
        target, names = card.first_target.name, [channel.name for channel in card.predictors]
        rows = rows.assign(**{target: rows[target] - offsets_on(card.derivation, rows["date"].to_numpy())})
        selections, networks, described_regions = [], [], []
        shares: list[float] = []

        def train(training_rows: pd.DataFrame, name: str, start: Dnn | None) -> Dnn:
            found = select_predictors(training_rows, target, given_predictors(card))
            selections.append(found.assign(fold=label, region=name))
            used = read_by_network(card, set(found["factor"][found["selected"] == 1]))
            # The regions together have as many rows as the pooled network.
            done = sum(shares)
            shares.append(len(training_rows) / len(rows) / min(len(regions), 2))
            with self.context.job.phase(done, sum(shares)):
                return self._fit(card, training_rows, stopping, used, start, f"{label}-{len(selections)}")

        pooled = train(rows, POOLED, None)
        for name in regions:
            in_region = rows[rows["region"] == name]
            is_few = (
                in_region["zone"].nunique() < self.data.fewest_stations or (in_region["fold"] == stopping).nunique() < 2
            )
            if is_few and label == "final":
                self.context.job.warn(
                    f"The region {name} has only {in_region['zone'].nunique()} stations, so it gets the pooled network."
                )
            networks.append(pooled if is_few or len(regions) == 1 else train(in_region, name, pooled))
            used = tuple(predictor for predictor, flag in zip(names, networks[-1].used, strict=True) if flag)
            ranges = tuple(
                (float(values.min()), float(values.max()))
                for _, values in (rows if is_few else in_region)[list(used)].items()
            )
            described_regions.append(
                Region(name, in_region["zone"].nunique(), used, ranges, is_few, self.data.regions.get(name, {}))
            )
        return replace(card, regions=tuple(described_regions)), networks, pooled, pd.concat(selections)

    def _fit(
        self, card: Card, rows: pd.DataFrame, stopping: int, used: np.ndarray, start: Dnn | None, name: str
    ) -> Dnn:
        torch.manual_seed(self.recipe.seed)
        network = make_network(self.recipe.network, card, used=used)
        assert isinstance(network, Dnn)  # nosec B101: it is the only static network
        if start:
            network.load_state_dict(copy.deepcopy(start.state_dict()))
        schedule = replace(self.recipe.schedule, rate=self.recipe.schedule.rate / (5 if start else 1))
        x, y = (
            torch.tensor(rows[[channel.name for channel in channels]].to_numpy("f4"))
            for channels in (card.predictors, [card.first_target])
        )
        # A place's fixed predictors name its station, which the network would learn by heart unless they are blurred.
        blurs = [self.data.blur * is_fixed(rows, channel.name) for channel in card.predictors]
        jitter = x.std(0) * torch.tensor(blurs, dtype=torch.float32)
        stops = torch.tensor((rows["fold"] == stopping).to_numpy())
        parts = _Part(x[~stops], y[~stops], schedule.batch, jitter), _Part(x[stops], y[stops], len(x), jitter * 0)
        checkpoint = self.folder / "networks" / f"{name}.pt"
        progress = loop.resumed(
            checkpoint,
            self.recipe.fingerprint + hashlib.sha256(x.numpy().tobytes() + y.numpy().tobytes()).hexdigest(),
            [],
        )
        loop.fit(
            network,
            parts,
            schedule,
            progress,
            checkpoint,
            seed=self.recipe.seed,
            device=self.context.device,
            label=name,
            advance=self.context.job.progress,
        )
        network.load_state_dict(progress.best)
        return network.cpu().eval()


def run_regional(recipe: Recipe, folder: Path, context: TrainingContext) -> Outcome:
    """Each fold is tested once, with three folds to train on and one to stop on. The final model tests on none."""
    if not recipe.stations or sum(channel.target for channel in recipe.channels) != 1:
        raise InputError("A static recipe needs stations, and one input that is the target.")
    with context.job.phase(0, FITTING[0]):
        rows, channels, derivation = read_rows(recipe, recipe.stations, context.path, context.job)
    edges = np.linspace(FITTING[0], 1, FOLDS + 2).tolist()
    trainer = _Trainer(recipe, recipe.stations, channels, derivation, folder, context)
    regions = list(recipe.stations.regions) or sorted(rows["region"].unique())
    predictions, selections = [], []
    for fold in range(FOLDS):
        known, tested = rows[rows["fold"] != fold], rows["fold"] == fold
        with context.job.phase(*edges[fold : fold + 2]):
            card, networks, pooled, selected = trainer.regional(known, (fold + 1) % FOLDS, regions, str(fold + 1))
        x = torch.tensor(rows[[channel.name for channel in card.predictors]].to_numpy("f4"))
        with torch.no_grad():
            answers = torch.cat([network(x) for network in (*networks, pooled)], 1).numpy()
        answers = answers + offsets_on(card.derivation, rows["date"].to_numpy())[:, None]
        regional = answers[np.arange(len(rows)), pd.Index(regions).get_indexer(rows["region"])]
        found = {"network": regional[tested], POOLED: answers[tested, -1]} | baseline_predictions(
            card, rows, tested.to_numpy(), regional
        )
        predictions.append(rows[tested].assign(**found))
        selections.append(selected)
    with context.job.phase(*edges[FOLDS:]):
        card, networks, _, selected = trainer.regional(rows, 0, regions, "final")
    scores = score_stations(pd.concat(predictions), card, list(found), recipe.stations.name)
    parameters = sum(weights.numel() for weights in networks[0].parameters())
    card = replace(
        card,
        description=recipe.description,
        network=str(recipe.network["name"]),
        parameters=parameters,
        trained_on=recipe.trained_on or f"{rows['zone'].nunique()} stations",
        trained_until=f"{rows['date'].max():%Y-%m-%d}",
        caution=recipe.caution,
        area=recipe.area or area_of_stations(rows, context.job),
        scores=tuple(
            scores.query("region == 'all'")[["source", "target", "days", "method", "rmse"]].round(4).to_dict("records")
        ),
    )
    folds = rows.drop_duplicates("zone").assign(fold=rows["fold"] + 1)[["zone", "fold"]]
    tables = {"scores": scores, "selection": pd.concat([*selections, selected]), "folds": folds}
    tables["errors"] = errors_by_station(pd.concat(predictions), card)
    return Outcome(export(ByRegion(networks), card), tables, {"parameters": parameters})


def _measured(channels: tuple[Channel, ...], rows: pd.DataFrame, given: tuple[Channel, ...]) -> tuple[Channel, ...]:
    """With their ranges. Only those that the recipe has `given` say what they measure, so only they can be bound."""
    result = []
    for channel in channels:
        values = rows[channel.name]
        measured = replace(channel, low=float(values.min()), high=float(values.max()), deviation=float(values.std()))
        if channel in given:
            quantity = described(Quantity(channel.name, channel.standard_name, channel.units))
            is_celsius = channel.target or temperature_units(channel) or is_temperature(quantity.standard_name)
            units = CELSIUS if is_celsius else quantity.units
            measured = replace(measured, standard_name=quantity.standard_name, units=units)
        result.append(measured)
    return tuple(result)
