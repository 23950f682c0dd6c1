from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.outliers_influence import variance_inflation_factor
from statsmodels.tsa.stattools import adfuller, kpss

from helpers import ar1, days, run, table_of
from landtherm import api
from landtherm.processing.core.diagnostics import unit_roots


@pytest.fixture(scope="module")
def frame():
    random, cycle = np.random.default_rng(0), np.cos(np.arange(240) * np.pi / 6)
    rain = random.gamma(2, 10, 240)
    lst = 15 - 10 * cycle - 0.05 * rain + random.normal(size=240)
    return pd.DataFrame(
        {
            "zone": "a",
            "date": days("2001", 240, "MS"),
            "lst": lst,
            "ndvi": 0.5 - 0.2 * cycle + random.normal(0, 0.03, 240),
            "rain": rain,
        }
    )


@pytest.fixture(scope="module")
def found(frame):
    return api.diagnostics(frame, value_field="lst", drivers=["ndvi", "rain"])


def pick(table, season="all", basis="raw"):
    return table[(table.season == season) & (table.basis == basis)]


def test_the_seasonal_cycle_correlates_and_its_anomalies_do_not(frame, found):
    raw, anomaly = pick(found.correlations), pick(found.correlations, basis="anomaly")
    assert [raw.r.iloc[0], raw.p.iloc[0]] == pytest.approx(list(stats.pearsonr(frame.lst, frame.ndvi)))
    values = frame[["lst", "rain"]]
    departures = values - values.groupby(frame.index % 12).transform("mean")
    assert [anomaly.r.iloc[1], anomaly.p.iloc[1]] == pytest.approx(
        list(stats.pearsonr(departures.lst, departures.rain))
    )
    assert "strongly together; a shared seasonal cycle" in raw.meaning.iloc[0]
    assert anomaly.meaning.tolist() == [
        "No link that chance could not give.",
        "They move moderately in opposite directions.",
    ]


def test_descriptives_and_regression_by_season(frame, found):
    summer = frame[(frame.index % 12).isin([5, 6, 7])]
    row = found.descriptive.query("season == 'JJA' and variable == 'lst'").iloc[0]
    assert [row.n, row["mean"], row["std"], row.skewness] == pytest.approx(
        [60, summer.lst.mean(), summer.lst.std(), stats.skew(summer.lst)]
    )
    fit, rows = smf.ols("lst ~ ndvi + rain", summer).fit(), pick(found.regression, "JJA")
    np.testing.assert_allclose(rows[["coefficient", "p"]].T, [fit.params, fit.pvalues])
    assert rows.vif.iloc[1] == pytest.approx(variance_inflation_factor(fit.model.exog, 1))


@pytest.mark.filterwarnings("ignore")
def test_normality_and_stationarity(frame, found):
    normality, stationarity = pick(found.normality), pick(found.stationarity)
    distance = stats.kstest(stats.zscore(frame.lst, ddof=1), "norm").statistic
    assert normality.statistic.tolist() == pytest.approx(
        [stats.shapiro(frame.lst)[0], stats.jarque_bera(frame.lst)[0], distance]
    )
    assert normality.p.iloc[1] == pytest.approx(stats.jarque_bera(frame.lst)[1])
    lags = stationarity.lags.astype(int).tolist()
    expected = [adfuller(frame.lst, lags[0], autolag=None)[0], kpss(frame.lst, nlags=lags[1])[0]]
    assert stationarity.statistic.tolist()[:2] == pytest.approx(expected)
    walk = api.diagnostics(frame.assign(lst=np.random.default_rng(1).normal(size=240).cumsum()), value_field="lst")
    assert [text.split()[1] for text in pick(walk.stationarity, basis="anomaly").meaning] == ["may", "level", "may"]


@pytest.mark.parametrize("count", [20, 21, 72, 288, 1100])
def test_unit_roots_agree_with_the_arch_package(count):
    arch, random = pytest.importorskip("arch.unitroot"), np.random.default_rng(count)
    noise = [*(ar1(random, count, 1, phi)[:, 0] for phi in (-0.3, 0, 0.6, 0.95)), random.normal(size=count).cumsum()]
    for values in (*noise, 290 + noise[1] + 10 * np.cos(np.arange(count) * np.pi / 6)):
        for test, reference in (
            (unit_roots.dickey_fuller, arch.ADF(values)),
            (unit_roots.phillips_perron, arch.PhillipsPerron(values)),
            (unit_roots.kpss, arch.KPSS(values)),
        ):
            found = test(values)
            assert (found.statistic, found.lags) == (pytest.approx(reference.stat), reference.lags)
            # arch takes its p from simulations of its own.
            assert found.p == pytest.approx(reference.pvalue, abs=0.005)


def test_a_series_without_noise_has_no_unit_root_test(frame):
    for values in (np.arange(240.0), 280 + np.cos(np.arange(240) * np.pi / 6)):
        found = pick(api.diagnostics(frame.assign(lst=values), value_field="lst").stationarity)
        assert found.meaning.iloc[0] == "Not tested: the series is too regular."


def test_what_cannot_be_tested_says_so(frame):
    zones = [
        frame.assign(zone="<i>level", lst=0.1),
        frame.head(5).assign(zone="short"),
        frame.assign(zone="empty", lst=np.nan),
        frame.assign(zone="twins", rain=frame.ndvi * 2),
    ]
    pd.concat(zones).to_csv("table.csv", index=False)
    names = ["CORRELATIONS", "REGRESSION", "NORMALITY", "STATIONARITY"]
    outputs = run(
        "diagnostics",
        INPUT=Path("table.csv"),
        VALUE_FIELD="lst",
        DRIVERS=["ndvi", "rain"],
        REPORT=Path("r.html"),
        **dict.fromkeys(names, "TEMPORARY_OUTPUT"),
    )
    for name in names:
        table = table_of(outputs, name)
        assert table.meaning.str.endswith(".").all()
        assert table[table.zone != "twins"].p.isna().all()
        assert set(table[table.zone == "<i>level"].meaning) == {"Not tested: lst is constant."}
    assert "combination of the others" in table_of(outputs, "REGRESSION").meaning.iloc[-1]
    assert "<i>" not in Path("r.html").read_text()


def test_driver_tables_must_line_up(frame):
    with pytest.raises(api.LandThermError, match="shares no zone and date"):
        api.diagnostics(frame[["zone", "date", "lst"]], driver_tables=[frame[["date", "rain"]].assign(zone="b")])
    index = api.diagnostics(frame[["zone", "date", "lst"]], driver_tables=[frame[["date", "rain"]]])
    assert index.correlations.r[0] == pytest.approx(frame.lst.corr(frame.rain))


def test_iranian_night_lst_straight_from_earth_engine(data):
    paths = [next(data.glob(f"iran*/{pattern}")) for pattern in ("MOD21C3*Night*", "MOD13A3*", "GPM*")]
    outputs = run(
        "diagnostics",
        INPUT=paths[0],
        ZONE_FIELD="St_Name",
        DRIFT="keep",
        DRIVER_TABLES=paths[1:],
        CORRELATIONS="TEMPORARY_OUTPUT",
    )
    table = table_of(outputs, "CORRELATIONS")
    lst, ndvi = (
        pd.read_csv(path, na_values=[-999]).query("St_Name == 'Sari'").groupby("date")["mean"].first()
        for path in paths[:2]
    )
    assert len(table) == 24 * 5 * 2 * 2
    assert pick(table[table.zone == "Sari"]).r.iloc[0] == pytest.approx(lst.corr(ndvi))
