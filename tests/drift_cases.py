"""Downloads with orbit drift, made from stations' real daily cycles. The tests and benchmarks/drift.py share them."""

from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
import xarray as xr

from landtherm import api
from landtherm.processing.core.drift import daily_cycle
from landtherm.processing.core.drift.satellites import satellites

HOURS = np.arange(241) / 10
STABLE = {"Terra": 10.5, "Aqua": 13.583}
PRODUCTS = {"Terra": "MOD11A2", "Aqua": "MYD11A2"}
SHIFTS = {
    "Terra": [0, -0.04, -0.24, -0.53, -0.81, -1.4, -1.74, -2.3],
    "Aqua": [0, 0.02, 0.1, 0.41, 0.85, 1.47, 2.28, 3.1],
}
LATE = {"Terra": -1.5, "Aqua": 2.25}
OVERPASSES = [(satellite, time) for satellite in STABLE for time in ("Day", "Night")]
PLANTED = 0.3


@cache
def station_cycles(data):
    """Each station's latitude, and its mean surface temperature as calendar months by HOURS of local mean time."""
    found = {}
    for path in sorted((data / "uscrn-hourly").glob("*.gz")):
        rows = pd.read_csv(path, sep=" ", header=None, usecols=[1, 2, 6, 7, 20], names=["day", "end", "x", "y", "lst"])
        middles = pd.to_datetime(rows.day.astype(str)) + pd.to_timedelta(rows.end // 100 - 0.5 + rows.x / 15, "h")
        hours = (middles - pd.Timestamp("2000")) / pd.Timedelta(hours=1)
        days = np.unique(hours // 24)[1:-2]
        cycles = np.interp(days[:, None] * 24 + HOURS, hours, rows.lst.where(rows.lst > -99))
        months = (pd.Timestamp("2000") + pd.to_timedelta(days, "D")).month
        found.setdefault((path.name.split("_")[1], rows.y[0]), []).append(pd.DataFrame(cycles, months).dropna())
    return {name: (y, pd.concat(years).groupby(level=0).mean().to_numpy()) for (name, y), years in found.items()}


def hour_of(satellite, time, shift=0):
    return (STABLE[satellite] + 12 * (time == "Night") + shift) % 24


def at_overpass(station, *overpass):
    return np.array([np.interp(hour_of(*overpass), HOURS, cycle) for cycle in station[1]])


def fitted_cycle(station, satellite, time):
    ranges = at_overpass(station, satellite, "Day") - at_overpass(station, satellite, "Night")
    return daily_cycle.DailyCycle.fit(ranges[:, None], np.array([station[0]]), satellites()[satellite], time.lower())


def station_errors(station, satellite, time):
    """By month, at 09:00 or 15:50 and twelve hours later: the drift's error, and what the correction leaves of it."""
    cycle = fitted_cycle(station, satellite, time)
    error = at_overpass(station, satellite, time, LATE[satellite]) - at_overpass(station, satellite, time)
    return error, error - np.concatenate([cycle.excess(month, LATE[satellite]) for month in range(12)])


def rms(values):
    return float(np.sqrt(np.nanmean(np.square(values))))


def errors_when_left_out(stations, satellite, time):
    """The RMS error before and after, with the constants that the stations set refitted without each in turn."""
    is_afternoon = (satellite, time) == ("Aqua", "Day")
    sharing = [overpass for overpass in OVERPASSES if (overpass == ("Aqua", "Day")) == is_afternoon]

    def errors(used, overpasses, inertia, amplitude):
        with patch.multiple(daily_cycle, DRY_INERTIA=inertia, DRY_AFTERNOON_INERTIA=inertia, DRY_AMPLITUDE=amplitude):
            return np.array([station_errors(station, *overpass) for station in used for overpass in overpasses])

    found = []
    for name, station in stations.items():
        others = [stations[other] for other in stations if other != name]
        amplitude = np.mean([fitted_cycle(other, kind, "Day").amplitudes for other in others for kind in STABLE])
        tried = np.arange(0.6, 1.85, 0.1)
        best = tried[np.argmin([rms(errors(others, sharing, inertia, amplitude)[:, 1]) for inertia in tried])]
        found += list(errors([station], [(satellite, time)], best, amplitude))
    return rms(np.array(found)[:, 0]), rms(np.array(found)[:, 1])


def iran_table(data, product, time="Day"):
    return next((data / "iran-caspian-monthly-2000-2024").glob(f"{product}*LST{time}*"))


def terra_less_aqua(terra, aqua):
    """From dates by sites: each year's mean difference, less that of 2003 to 2020."""
    difference = terra - aqua
    yearly = difference.groupby(difference.index.year).mean().mean(axis=1)
    return yearly - yearly.loc[2003:2020].mean()


def iran_differences(data, drift):
    rows = (api.read_series(iran_table(data, product), drift=drift) for product in ("MOD21C3", "MYD21C3"))
    return terra_less_aqua(*(table.pivot_table("mean", "date", "zone") for table in rows))


def dates_of(step, first=2003, last=2026):
    if step == "month":
        return pd.date_range(str(first), f"{last}-12", freq="MS")
    return pd.DatetimeIndex(
        [day for year in range(first, last + 1) for day in pd.date_range(str(year), None, 46, "8D")]
    )


def weather(random, dates, cells, yearly=0.55):
    """Each cell has its own. Yearly means vary by about 0.6 K."""
    years = dates.year - dates.year[0]
    each_step = random.normal(0, 0.25 * np.sqrt(len(dates) / (years[-1] + 1)), (len(dates), cells))
    return random.normal(0, yearly, (years[-1] + 1, cells))[years] + each_step


def planted(dates, cells):
    """The second half of the cells warms, and the first has no trend."""
    slopes = np.where(np.arange(cells) < cells // 2, 0, PLANTED)
    return slopes, slopes * ((dates - dates[0]).days.to_numpy()[:, None] / 3652.5)


def as_download(layers, dates, latitude, product):
    """Steps by cells become two rows of cells, stored as the products store them."""
    variables = {}
    for name, values in layers.items():
        scale, units, stored = (0.02, "K", values + 273.15) if "LST" in name else (0.1, "hrs", values)
        fill, kind = (0, "uint16") if "LST" in name else (255, "uint8")
        stored = np.nan_to_num(np.rint(stored / scale), nan=fill).astype(kind).reshape(len(dates), 2, -1)
        variables[name] = ("time", "lat", "lon"), stored, {"units": units, "scale_factor": scale, "_FillValue": fill}
    axes = {"time": dates, "lat": [latitude + 0.005, latitude - 0.005], "lon": np.arange(stored.shape[2]) * 0.01}
    return xr.Dataset(variables, axes, {"title": f"{product}.061"})


def drifting_layers(station, satellite, random, cells, dates, *, swath=0.0, noise=1.0, offset=0.0):
    """Day, night and their view times, with weather, cloud and the planted trend. `offset` is in hours."""
    middles = dates + (dates[1] - dates[0]) / 2
    shifts = np.interp(middles.year + middles.dayofyear / 365.25, np.arange(2020.5, 2028), SHIFTS[satellite])
    layers = {}
    for time in ("Day", "Night"):
        hours = hour_of(satellite, time, offset + shifts[:, None] + random.uniform(-swath, swath, (len(dates), cells)))
        values = np.array([np.interp(at, HOURS, station[1][m - 1]) for at, m in zip(hours, middles.month, strict=True)])
        values += noise * weather(random, dates, cells) + planted(dates, cells)[1]
        cloud = random.random(values.shape) < noise * (0.2 + 0.1 * np.cos(middles.month.to_numpy() / 1.91))[:, None]
        layers[f"LST_{time}_1km"], layers[f"{time}_view_time"] = np.where(cloud, np.nan, [values, hours])
    return layers


def scores(trends):
    """Of trend results whose first row has no trend and whose second has PLANTED."""
    found = xr.concat(trends, "run", join="override")
    truth = np.array([0, PLANTED])[:, None]
    return {
        "end": min(int(trend.period[8:12]) for trend in trends),
        "bias": float((found.slope - truth).mean()),
        "rms": rms(found.slope - truth),
        "false": float((found.p[:, 0] < 0.05).mean()),
        "held": float(((found.slope_low <= truth) & (truth <= found.slope_high)).mean()),
    }


def trend_scores(stations, satellite, time, cells, step, seed=0):
    """For the defaults with both layers, the defaults with one, and the drifted values as they are."""
    random, dates, name = np.random.default_rng(seed), dates_of(step), f"LST_{time}_1km"
    results = {"both layers": [], "one layer": [], "uncorrected": []}
    for station in stations.values():
        layers = drifting_layers(station, satellite, random, cells, dates)
        download = as_download(layers, dates, station[0], PRODUCTS[satellite])[["LST_Day_1km", "LST_Night_1km"]]
        results["both layers"].append(api.trend(download, variable=name))
        results["one layer"].append(api.trend(download[[name]]))
        results["uncorrected"].append(api.trend(download, variable=name, drift="keep"))
    return {case: scores(trends) for case, trends in results.items()}


def two_sensors(random, cells, *, overlap=4, sensor_noise=0.5, yearly_sensor_noise=0.1):
    """Aqua to 2021, and NOAA-20 to 2026, which reads 2 K warmer on average and 3.5 K in summer."""
    dates = dates_of("month")
    summer = -np.cos(2 * np.pi * (dates.month.to_numpy()[:, None] - 1) / 12)
    truth = 20 + 10 * summer + weather(random, dates, cells) + planted(dates, cells)[1]
    records = []
    for product, name, offset, steps in (
        ("MYD11C3", "LST_Day_CMG", 0, dates.year <= 2021),
        ("VJ121A2", "LST_Day_1KM", 2 + 1.5 * summer, dates.year > 2021 - overlap),
    ):
        values = truth + offset + random.normal(0, sensor_noise, truth.shape)
        values += random.normal(0, yearly_sensor_noise, (24, cells)).repeat(12, axis=0)
        values[random.random(truth.shape) < 0.15] = np.nan
        download = as_download({name: values[steps]}, dates[steps], 35, product)
        records.append(api.build_cube(download, step="month"))
    return records
