"""Maps of a cube: single dates, or means over periods."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..choices import ALL, MONTHS, SEASONS, comma_separated
from ..cube.cube import Cube, Subset
from ..cube.dates import parse_bound
from ..cube.legend import Legend
from ..cube.quantity import Quantity
from ..cube.steps import DAY, HOUR
from ..cube.timeline import Timeline
from ..cube.titles import credit_line, period_name, season_name
from ..errors import InputError
from ..fileio.gdal_io import gdal_environment
from ..parallel.blocks import Block
from ..parallel.runner import map_bands
from ..runtime.job import Job, writing
from ..summaries.time_mean import time_mean
from ..trends.trend_words import month_words
from ..write.geotiff import GeoTiffSink
from ..write.sink import Header
from .legends import class_panel, cube_subject, value_panel
from .results import RasterMap, Result

MOST_PANELS = 30


@dataclass(frozen=True)
class Periods:
    """Which maps to make of a cube. The fields are Export map's parameters."""

    by: str = "whole"
    dates: str = ""
    months: tuple[int, ...] = ()


def cube_result(cube: Cube, job: Job, periods: Periods | None = None, tags: Mapping[str, str] | None = None) -> Result:
    """The maps are kept in the job's scratch folder. `tags` are the file's, which tell a forecast from its bounds."""
    periods, tags, quantity = periods or Periods(), tags or {}, cube.quantity
    parts = {"": cube} if cube.timeline.is_undated else _split(cube.in_months(periods.months), periods)
    require_room(len(parts))
    panel = value_panel(quantity, cube.timeline.step, "")
    if quantity.kind == "class" or panel.classes:
        # They cannot be averaged, so a period is shown by its last map.
        lasts = {title: Subset(part, part.bands[-1:]) for title, part in parts.items()}
        parts = {title and span_name(last.timeline): last for title, last in lasts.items()}
    codes: set[float] | None = set() if quantity.kind == "class" else None
    files = [_stored(part, job, codes) for part in job.each(list(parts.values()), map(len, parts.values()))]
    panel = panel if codes is None else class_panel(quantity, sorted(map(int, codes)))
    maps = [RasterMap(replace(panel, title=title), file, cube.grid) for title, file in zip(parts, files, strict=True)]
    when = _when(cube, list(parts.values()), periods)
    name, title = (
        ", ".join(filter(None, [cube_subject(quantity, tags, short=short), when])) for short in (True, False)
    )
    note = f"{_how_made(quantity, tags)} {credit_line(quantity)}".strip()
    return Result(Legend(name, tuple(item.panel for item in maps), title, note=note), maps, cube.name)


def require_room(count: int) -> None:
    if count > MOST_PANELS:
        raise InputError(
            f"That would be {count:,} maps, and a page holds at most {MOST_PANELS}. "
            "Give fewer inputs or DATES, or shorten the period with START and END."
        )


def _split(cube: Cube, periods: Periods) -> dict[str, Cube]:
    """Each map's title, with the steps that go into it."""
    timeline = cube.timeline
    if dates := comma_separated(periods.dates):
        if periods.by != "whole":
            raise InputError("Give DATES, or choose BY, but not both. To limit the period for BY, use START and END.")
        require_room(len(dates))
        chosen = (Subset(cube, _steps_at(date, cube)) for date in dates)
        return {"Mean of " * (len(part) > 1) + span_name(part.timeline): part for part in chosen}
    if periods.by in ("season", "month"):
        seasons = [months for name, months in SEASONS.items() if name != ALL]
        if timeline.step in ("year", "season") and timeline.step != periods.by:
            raise InputError(
                f"{cube.name} has a value for each {timeline.step}, so it cannot be split by {periods.by}."
            )
        groups = seasons if periods.by == "season" else [(month,) for month in range(len(MONTHS))]
        held = (cube.in_months(months) for months in groups if len(timeline.in_months(months)))
        title = month_words if periods.by == "season" else season_name
        return {title(part.timeline.months): part for part in held if part.timeline.months}
    if periods.by == "year":
        parts: list[Cube] = [Subset(cube, np.flatnonzero(timeline.years == year)) for year in np.unique(timeline.years)]
    elif periods.by == "step":
        require_room(len(cube))
        parts = [Subset(cube, cube.bands[index : index + 1]) for index in range(len(cube))]
    else:
        parts = [cube]
    return {span_name(part.timeline): part for part in parts}


def _steps_at(date: str, cube: Cube) -> np.ndarray:
    """The steps of a year, a month or a day, or else the longer step that it falls in."""
    start, end = parse_bound("DATES", date), parse_bound("DATES", date, is_end=True)
    timeline = cube.timeline
    if date.isdecimal() and len(date) == 4:
        found = timeline.years == int(date)
    else:
        found = (timeline.middles >= start) & (timeline.middles < end)
        found = found if found.any() else (timeline.starts <= start) & (timeline.ends > start)
    if not found.any():
        raise InputError(f"{cube.name} has nothing for {date}. It has {timeline.describe()}.")
    return np.flatnonzero(found)


def _when(cube: Cube, parts: Sequence[Cube], periods: Periods) -> str:
    """The end of the page's title, such as "mean of 2001-2020, JJA". It says what the maps' own titles do not."""
    if cube.timeline.is_undated:
        return ""
    is_mean = any(len(part) > 1 for part in parts)
    if len(parts) == 1:
        span, months = span_name(parts[0].timeline), parts[0].timeline.months
        return ", ".join(filter(None, ["mean of " * is_mean + span, season_name(months) * span[:4].isdecimal()]))
    if periods.by in ("season", "month"):
        return "means of " * is_mean + span_name(cube.timeline)
    means = "mean of each year" * (is_mean and periods.by == "year")
    return ", ".join(filter(None, [means, season_name(parts[0].timeline.months)]))


def span_name(timeline: Timeline) -> str:
    """Years, if the steps fill them or run for long. Else months or days, so that a part is not taken for a year."""
    start, end = timeline.starts[0], timeline.ends[-1]
    days, is_one_year = (end - start) / DAY, timeline.years[0] == timeline.years[-1]
    year_length = 30.4 * (len(timeline.months) or 12)
    if (
        days > 4 * 365
        or timeline.days.sum() > timeline.year_count * year_length - 12
        or (timeline.months and not is_one_year)
    ):
        return period_name(timeline).partition(",")[0]
    if days < 1:
        return f"{start.item():%d} {MONTHS[start.item().month - 1].title()} {start.item():%Y %H:%M}"
    is_months = all(moment == moment.astype("datetime64[M]") for moment in (start, end))
    first, last = (
        f"{day.day} " * (not is_months) + f"{MONTHS[day.month - 1].title()} {day.year}"
        for day in (start.item(), (end - HOUR).item())
    )
    return first if first == last else f"{first.removesuffix(last[-5:])} to {last}"


def _how_made(quantity: Quantity, tags: Mapping[str, str]) -> str:
    sentences = [
        quantity.origin and f"Forecast from the record up to {quantity.origin}.",
        tags.get("limit") in ("lower", "upper") and f"The interval should hold {float(tags['level']):.0%} of outcomes.",
        "baseline" in tags and f"Departures from the mean of {tags['baseline']}.",
        quantity.gaps_filled and "Gaps were filled.",
    ]
    return " ".join(sentence for sentence in sentences if sentence)


def _stored(part: Cube, job: Job, codes: set[float] | None) -> Path:
    """Its mean, as a file. The values that it holds are added to `codes`."""
    with job.phase(0, 0.9):
        mean = time_mean(part, job)
    path, header = job.scratch_folder() / "map.tif", Header(mean.grid, ["value"])

    def write(block: Block, values: np.ndarray) -> None:
        sink.write(block, values)
        if codes is not None:
            codes.update(np.unique(values[np.isfinite(values)]).tolist())

    with job.phase(0.9, 1), gdal_environment(), writing(path), closing(GeoTiffSink(path, header, 1)) as sink:
        map_bands(job, mean, write)
    return path
