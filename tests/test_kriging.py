"""Stations interpolated with covariates: the algebra, planted truths, cloud, the standard error and the reach."""

import numpy as np
import pandas as pd
import pytest
from affine import Affine
from scipy import ndimage, optimize
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from helpers import days, write_cube, write_tif
from landtherm import api
from landtherm.processing.core.cube.tally import Tally
from landtherm.processing.core.read.series.series import SeriesOptions
from landtherm.processing.core.runtime.job import Job
from landtherm.processing.core.stations import kriging
from landtherm.processing.core.stations.interpolation import InterpolationOptions, interpolate_stations
from landtherm.processing.core.stations.kriged_surface import on_date

GRID = {"transform": Affine(2000, 0, 500000, 0, -2000, 5000000), "crs": "EPSG:32633"}


def test_predictions_and_their_variances_equal_scikit_learns():
    random = np.random.default_rng(0)
    points, values = random.random((40, 2)), random.normal(size=30)
    covariance = kriging.Covariance(0.4, 0.1, np.zeros(0))
    system = kriging.KrigingSystem(covariance, kriging.Sites(points[:30], np.zeros((30, 0))))
    distances = cdist(points[:30], points[30:])
    spatial = covariance.spatial(distances)
    kernel = 0.4 * kernels.Matern(0.4, nu=0.5) + kernels.ConstantKernel(100) + kernels.WhiteKernel(0.1)
    means, deviations = (
        GaussianProcessRegressor(kernel, optimizer=None).fit(points[:30], values).predict(points[30:], True)
    )
    np.testing.assert_allclose(values @ system.inverse @ (spatial + covariance.constant), means, atol=1e-6)
    weights, variances = system.weights_and_variances(distances)
    np.testing.assert_allclose([values @ weights, variances], [means, deviations**2], atol=1e-6)


@pytest.mark.parametrize("share_missing", [0, 0.1, 0.6])
def test_the_map_and_its_error_equal_each_dates_whole_system(share_missing):
    country = Country(dates=6, stations=50)
    table = country.table[np.random.default_rng(0).random(len(country.table)) >= share_missing]
    with Job("test") as job:
        options = InterpolationOptions(table, country.elevation, covariates=[country.lst], reach=8)
        kriged, error, _ = interpolate_stations(options, SeriesOptions(units="degC"), job)
        mapped, errors = (cube.load().reshape(6, -1) for cube in (kriged, error))
        points, terms = kriged.cells(kriged.grid.whole, kriged.bands, Tally())
    covariance, cells = kriged.covariance, np.isfinite(terms[0][0])
    assert (np.isfinite([mapped, errors]) == cells).all()
    assert 0.3 < cells.mean() < 1
    for step, date in enumerate(country.dates):
        known = kriged.stations(step).take(kriged.present[step])
        places, values = np.vstack([known.points, points[cells]]), np.vstack([known.terms, on_date(terms, step)[cells]])
        whole = covariance.spatial(cdist(places, places)) + covariance.linear(values, values)
        whole, count = whole + np.diag(covariance.noise(values)), len(known.points)
        weights = np.linalg.solve(whole[:count, :count], whole[:count, count:])
        variances = whole.diagonal()[count:] - (weights * whole[:count, count:]).sum(axis=0)
        np.testing.assert_allclose(errors[step, cells] ** 2, variances * kriged.variances[step], rtol=1e-4)
        order = table["station"].unique()
        air = table[table["date"] == date].set_index("station")["air"].reindex(order).dropna().to_numpy()
        np.testing.assert_allclose(mapped[step, cells], (air - air.mean()) @ weights + air.mean(), atol=1e-3)


def test_the_likelihoods_gradient_equals_finite_differences():
    random = np.random.default_rng(1)
    terms = np.where(random.random((25, 2)) < 0.2, np.nan, random.normal(size=(25, 2)))
    stations, values = kriging.Sites(random.random((25, 2)), terms), random.normal(size=25)

    def misfit(logarithms):
        return kriging._misfit(kriging.Covariance(*np.exp(logarithms[:2]), np.exp(logarithms[2:])), stations, values)

    start = np.array([-1.0, -2, 0, -1])
    np.testing.assert_allclose(misfit(start)[1], optimize.approx_fprime(start, lambda x: misfit(x)[0], 1e-6), atol=1e-3)


class Country:
    """Air follows height, a smooth weather pattern, and each cell's own warmth, which LST shows through cloud."""

    def __init__(self, seed=2, dates=12, stations=90):
        random, shape = np.random.default_rng(seed), (dates, 40, 40)
        heights, warmth = random.uniform(0, 1500, shape[1:]), random.normal(0, 1, shape[1:])
        weather = 12 * ndimage.gaussian_filter(random.normal(size=shape), (0, 6, 6))
        self.air = 15 + random.normal(0, 4, (dates, 1, 1)) - 0.0065 * heights + warmth + weather
        self.air += random.normal(0, 0.3, shape)
        lst = 20 + random.normal(0, 4, (dates, 1, 1)) - 0.008 * heights + 2 * warmth + random.normal(0, 0.5, shape)
        self.cloud = ndimage.gaussian_filter(random.normal(size=shape), (0, 4, 4)) > 0.03
        self.dates = days("2001", dates, "MS")
        self.lst_values = np.where(self.cloud, np.nan, lst)
        self.lst = write_cube("lst.tif", self.lst_values, self.dates, **GRID)
        self.elevation = write_tif("dem.tif", heights, **GRID)
        rows, columns = np.divmod(cells := random.choice(1600, stations, replace=False), 40)
        places = pd.DataFrame({"station": cells, "x": 501000 + 2000 * columns, "y": 4999000 - 2000 * rows})
        self.table = pd.concat(
            places.assign(date=date, air=air[rows, columns]) for date, air in zip(self.dates, self.air, strict=True)
        )

    def mapped(self, **options):
        return api.interpolate_stations(self.table, self.elevation, units="degC", **options)


def test_lst_cuts_the_error_under_cloud_too_and_the_intervals_hold():
    country = Country()
    cube, scores = country.mapped(covariates=[country.lst], standard_error="error.tif", reach=20000)
    errors, plain = cube.values - country.air, country.mapped(reach=20000)[0].values - country.air
    assert plain.std() > 1
    assert max(errors[country.cloud].std(), errors[~country.cloud].std()) < 0.5
    assert np.sqrt((scores.rmse**2).mean()) == pytest.approx(errors.std(), rel=0.15)
    assert scores.change_per_km.mean() == pytest.approx(-6.5, abs=0.6)
    is_inside = abs(errors) < 1.645 * api.open_cube("error.tif").values
    assert is_inside[country.cloud].mean() == pytest.approx(0.9, abs=0.05)
    assert is_inside[~country.cloud].mean() == pytest.approx(0.9, abs=0.05)


def test_lst_shows_that_the_stations_are_in_fahrenheit():
    country = Country(dates=3, stations=30)
    table = country.table.assign(air=(country.table["air"] - 8) * 1.8 + 32).rename(columns={"air": "air_temperature"})
    lst = write_cube("cold.tif", country.lst_values - 10, country.dates, **GRID)
    found = api.interpolate_stations(table, country.elevation, covariates=[lst])[0]
    assert np.nanmean(np.abs(found.values - (country.air - 8))) < 1


def test_a_single_map_with_cloud_is_filled_with_a_larger_error():
    country = Country(dates=1)
    cube, _ = country.mapped(covariates=country.lst, standard_error="error.tif", reach=20000)
    error = api.open_cube("error.tif").values
    assert np.isfinite(cube).all()
    assert error[country.cloud].mean() > 1.5 * error[~country.cloud].mean()


def test_useless_covariates_and_their_units_change_little():
    country = Country(dates=4)
    noise = np.random.default_rng(3).random((40, 40))
    plain, small, large = (
        country.mapped(covariates=covariates, reach=20000)[0].values
        for covariates in (
            None,
            [write_tif("a.tif", noise, **GRID), country.elevation],
            [write_tif("b.tif", 1000 * noise, **GRID)],
        )
    )
    np.testing.assert_allclose(small, large, atol=0.01)
    assert (small - country.air).std() < 1.03 * (plain - country.air).std()


def test_water_that_lst_never_sees_stays_empty_but_for_its_shore():
    country = Country()
    country.lst_values[:, :3] = np.nan
    cube, _ = country.mapped(covariates=write_cube("sea.tif", country.lst_values, country.dates, **GRID), reach=20000)
    np.testing.assert_array_equal(np.isnan(cube).all(axis=(0, 2)), np.arange(40) < 2)


@pytest.mark.parametrize("method", ["kriging", "spline"])
def test_cells_far_from_every_station_stay_empty(method):
    country = Country(dates=1, stations=200)
    country.table = country.table[country.table.x < 530000]
    usual, near = (country.mapped(method=method, reach=reach)[0].values[0] for reach in (None, 5))
    assert np.isfinite(usual[:, :15]).mean() > 0.98
    assert np.isnan(usual[:, 22:]).all()
    x, y = np.meshgrid(501000 + 2000 * np.arange(40), 4999000 - 2000 * np.arange(40))
    distances = np.hypot(x[..., None] - country.table.x.values, y[..., None] - country.table.y.values).min(axis=-1)
    np.testing.assert_array_equal(np.isfinite(near), distances < 5000)


def test_a_dry_day_is_zero_everywhere():
    country = Country(dates=2)
    table = country.table.assign(rain=np.where(country.table.date == country.dates[0], 0, abs(country.table.air)))
    cube, _ = api.interpolate_stations(table.drop(columns="air"), country.elevation, units="mm", reach=20000)
    assert (float(abs(cube[0]).max()), bool(cube[1].min() >= 0)) == (0, True)


def test_what_cannot_be_done_is_named():
    country = Country(dates=3)
    with pytest.raises(api.LandThermError, match="Set METHOD to kriging"):
        country.mapped(covariates=country.lst, method="spline")
    with pytest.raises(api.LandThermError, match=r"STEP is year, but the covariate lst\.tif"):
        country.mapped(covariates=country.lst, step="year")
    country.lst_values[:, 1:] = np.nan
    with pytest.raises(api.LandThermError, match="never has a value at 8 of the stations"):
        country.mapped(covariates=write_cube("strip.tif", country.lst_values, country.dates, **GRID))
