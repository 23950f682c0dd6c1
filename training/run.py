"""One run of a forecasting recipe: read, train, export, score."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from ..processing.core.choices import ALL
from ..processing.core.errors import InputError
from ..processing.core.models.card import Card
from ..processing.core.models.model import Model
from ..processing.core.runtime.job import Job
from ..processing.core.train.messages import FITTING
from . import loop
from .air_response import fit_air_response
from .export import export, with_card
from .importance import importance
from .networks import Network, make_network
from .recipe import Recipe
from .records import TEST, TRAIN, VALIDATION, Record
from .samples import Samples, measured
from .scoring import score
from .sources import read_record

_ON_THE_CARD = ["source", "target", "lead", "method", "rmse", "departure", "coverage", "fallback"]


@dataclass(frozen=True, eq=False)
class Outcome:
    model: Model
    tables: dict[str, pd.DataFrame]
    """Written as CSV files of these names. `scores` is among them if there is a test part."""
    figures: dict[str, float]


@dataclass(eq=False)
class TrainingContext:
    """What the runs of one recipe file share."""

    path: Path
    device: torch.device
    job: Job
    _records: dict[str, Record] = field(default_factory=dict)

    def records(self, recipe: Recipe) -> list[Record]:
        if not recipe.sources or recipe.time is None:
            raise InputError(f"{self.path.name} needs time and at least one of sources.")
        keys = [repr((source, recipe.kind, [channel.name for channel in recipe.channels])) for source in recipe.sources]
        for key, source in zip(keys, recipe.sources, strict=True):
            if key not in self._records:
                self._records[key] = read_record(source, recipe, recipe.time, self.path, self.job)
        return [replace(self._records[key], fold=recipe.fold) for key in keys]


def run_forecaster(recipe: Recipe, folder: Path, context: TrainingContext, earlier: loop.Progress | None) -> Outcome:
    with context.job.phase(0, FITTING[0]):
        records = context.records(recipe)
    card = _card(recipe, records)
    torch.manual_seed(recipe.seed)
    network = make_network(recipe.network, card, cells=np.isfinite(records[0].flat[card.targets[0]]).any(axis=0))
    parameters = sum(weights.numel() for weights in network.parameters())
    network.card = card = replace(card, halo=network.halo, noise=network.noise, parameters=parameters)
    data = hashlib.sha256(repr((card.inputs, [record.values.shape for record in records])).encode()).hexdigest()
    progress = loop.resumed(folder / loop.CHECKPOINT, recipe.fingerprint + data, card.features)
    if not progress.is_over(recipe.schedule):
        if earlier and not progress.history:
            loop.start_from(network, card.features, earlier)
        parts = Samples(card, records, TRAIN, recipe.schedule), Samples(card, records, VALIDATION, recipe.schedule)
        with context.job.phase(*FITTING):
            loop.fit(
                network,
                parts,
                recipe.schedule,
                progress,
                folder / loop.CHECKPOINT,
                seed=recipe.seed,
                device=context.device,
                label=folder.name,
                advance=context.job.progress,
            )
    network.load_state_dict(progress.best)
    model = export(network, card)
    if recipe.future_errors:
        card = replace(card, future=fit_air_response(model, records, recipe.future_errors))
        model = with_card(model, card)
    tables = {"history": pd.DataFrame(progress.history).rename_axis("epoch").reset_index()}
    figures = {
        "parameters": parameters,
        "best_epoch": progress.best_epoch,
        "validation": tables["history"]["validation"].min(),
    }
    if tested := [record for record in records if (record.parts == TEST).any()]:
        with context.job.phase(FITTING[1], 1):
            scored = [score(model, record, recipe.scoring, context.job) for record in context.job.each(tested)]
        scores, errors = map(pd.concat, zip(*scored, strict=True))
        tables |= {"scores": scores, "errors": errors}
        model = with_scores(model, scores)
        if recipe.scoring.importance or type(network).diagnose is not Network.diagnose:
            batches = list(Samples(card, tested[:1], TEST, recipe.schedule).epoch(np.random.default_rng(0)))
            figures |= pd.DataFrame(map(network.diagnose, batches)).mean().to_dict()
            if recipe.scoring.importance:
                tables["importance"] = importance(network, batches)
    return Outcome(model, tables, figures)


def with_scores(model: Model, scores: pd.DataFrame) -> Model:
    main = scores[(scores["region"] == ALL) & (scores["days"] == ALL)].filter(_ON_THE_CARD).round(4)
    return with_card(model, replace(model.card, scores=tuple(row.dropna().to_dict() for _, row in main.iterrows())))


def _card(recipe: Recipe, records: list[Record]) -> Card:
    draft = Card(recipe.name, recipe.kind, recipe.channels, recipe.time, area=recipe.area)
    if recipe.kind == "grid" and len({record.grid for record in records}) > 1:
        raise InputError("A grid model belongs to one grid, and the sources have several.")
    learnt = [record.axis.timeline.ends[np.isin(record.parts, (TRAIN, VALIDATION))] for record in records]
    return replace(
        draft,
        inputs=measured(recipe.channels, draft.sequencing, records),
        description=recipe.description,
        network=str(recipe.network.get("name")),
        trained_on=recipe.trained_on or ", ".join(source.name for source in recipe.sources),
        trained_until=str((np.concatenate(learnt).max() - np.timedelta64(1, "s")).astype("datetime64[D]")),
        caution=recipe.caution,
        grid=records[0].grid if recipe.kind != "series" else None,
    )
