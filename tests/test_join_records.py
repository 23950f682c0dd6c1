import drift_cases as cases
import numpy as np
import pytest

from landtherm import api


@pytest.fixture(scope="module")
def sensors():
    return cases.two_sensors(np.random.default_rng(0), 20)


@pytest.mark.parametrize("overlap", [2, 4])
def test_a_seasonal_offset_leaves_the_slope_and_its_error_rates_alone(overlap):
    first, second = cases.two_sensors(np.random.default_rng(0), 2000, overlap=overlap, yearly_sensor_noise=0.4)
    joined = api.join_records(first, second)
    scores = cases.scores([api.trend(joined)])
    assert scores["end"] == 2026
    assert abs(scores["bias"]) < 0.05
    assert scores["false"] <= 0.07
    assert scores["held"] >= 0.9
    # The difference of two sensors has 0.4 K of yearly noise from each, and 0.5 K of monthly noise.
    expected = np.sqrt(2 * (0.4**2 + 0.5**2 / 2.2) / overlap)
    assert float(joined.shared_errors.rpartition(":")[2]) == pytest.approx(expected, rel=0.25)


def test_the_first_record_is_kept_and_the_second_loses_its_monthly_offset(sensors):
    first, second = sensors
    joined = api.join_records(first, second)
    assert joined.values[: len(first)].tobytes() == first.values.tobytes()
    offsets = (second - first).groupby("time.month").mean()
    expected = second.sel(time=slice("2022", None)).groupby("time.month") - offsets
    assert np.nanmax(np.abs(joined.values[len(first) :] - expected.values)) < 1e-4


@pytest.mark.parametrize(("start", "switch"), [(2018, 2022), (2021, 2024)])
def test_viirs_takes_over_from_a_drifting_aqua(data, start, switch):
    station, dates = cases.station_cycles(data)["Tucson"], cases.dates_of("8-day")
    layers = cases.drifting_layers(station, "Aqua", np.random.default_rng(0), 20, dates)
    aqua = cases.as_download(layers, dates, station[0], "MYD11A2")
    steady = {f"LST_{time}_1KM": np.full((len(dates), 20), 30.0) for time in ("Day", "Night")}
    viirs = cases.as_download(steady, dates, station[0], "VJ121A2").sel(time=slice(str(start), None))
    joined = api.join_records(aqua, viirs, variable="LST_Day_1km")
    assert int(joined.time.dt.year[joined.isnull().any(["y", "x"])].max()) == switch - 1
    assert api.trend(joined).period == "2003 to 2026"
    assert ("|" in joined.shared_errors) == (switch > 2022)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a, b: (a, b.sel(time=slice("2020-07", None))), "too short"),
        (lambda a, b: (a, b.sel(time=slice("2023", None))), "too short"),
        (lambda a, b: (a, b.assign_attrs(overpass="night")), "different times of day"),
        (lambda a, b: (a.assign_attrs(platform="Terra"), b), "Terra passes at 10:30 and NOAA-20 at 13:30"),
        (lambda a, b: (a.assign_attrs(platform="Terra or Aqua"), b), "PRODUCT"),
        (lambda a, b: (b, a), "earlier record as INPUT"),
        (lambda a, b: (a, api.aggregate(b, period="year")), "Aggregate both"),
        (lambda a, b: (a, api.anomalies(b)), "same thing"),
    ],
)
def test_records_that_cannot_be_joined_are_refused(sensors, change, message):
    with pytest.raises(api.LandThermError, match=message):
        api.join_records(*change(*sensors))
