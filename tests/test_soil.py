"""TE-PINN's physics against known answers, and the yearly and soil models on users' data."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from helpers import Log, Result, ar1, dataset, days, monthly_record, run, table_of, write_cube, write_nc
from landtherm import api
from landtherm.processing.core.models.model import read_model, shipped
from landtherm.processing.core.runtime.job import Job
from landtherm.training.export import export
from landtherm.training.networks import make_network
from landtherm.training.samples import Batch
from landtherm.training.soil_physics import FreeEnergy, heat_residual

KAPPA = 0.5


def damped_wave(depths, day, period=365.25):
    """The heat equation's answer to a sine at the surface, with depths in centimetres."""
    frequency = 2 * np.pi / period
    phase = np.asarray(depths) / np.sqrt(2 * KAPPA * 864 / frequency)
    return np.exp(-phase) * np.sin(frequency * np.asarray(day)[:, None] - phase)


def test_the_residual_vanishes_on_the_damped_wave_as_the_depths_get_finer():
    def largest(count, kappa=KAPPA):
        depths = 2500 * np.linspace(0, 1, count + 1) ** 1.5
        wave = torch.tensor(10 * damped_wave(depths, np.arange(365)))[None]
        return heat_residual(wave, torch.tensor(depths[1:]), torch.tensor(kappa)).abs().max().item()

    coarse, middle, fine = map(largest, (20, 80, 320))
    warming = 10 * 2 * np.pi / 365.25 / 24
    assert coarse > 4 * middle > 16 * fine
    assert fine < 2e-3 * warming
    assert largest(320, 2 * KAPPA) == pytest.approx(warming, rel=0.02)


def test_the_dissipation_matches_finite_differences():
    torch.manual_seed(0)
    energy, latents = FreeEnergy(8).double(), torch.randn(4, 6, 8, dtype=torch.double, requires_grad=True)
    temperature = latents.sum(2, keepdim=True)
    step = 1e-7 * latents.diff(dim=1)
    ahead, behind = (energy(temperature[:, 1:], latents[:, 1:] + sign * step) for sign in (1, -1))
    assert torch.allclose(energy.dissipation(temperature, latents)[1], -(ahead - behind) / 2e-7, atol=1e-6)
    assert torch.autograd.gradcheck(lambda latent: energy.dissipation(temperature.detach(), latent)[1], latents)


@pytest.fixture(scope="module")
def card():
    return read_model(shipped("soil-daily"), Job("test")).card


def test_each_loss_term_changes_the_weights_that_it_should(card):
    torch.manual_seed(0)
    network = make_network({"name": "te_pinn", "units": 16}, card)
    network.to_surface.weight.data.normal_()
    truth = torch.randn(16, 30, len(card.inputs))
    losses = network.losses(Batch(network.example(16)["window"], truth, truth * 0 + 10, truth * 0 + 2))

    def changed(term):
        names, weights = zip(*network.named_parameters(), strict=True)
        gradients = torch.autograd.grad(losses[term], weights, retain_graph=True, allow_unused=True)
        return {
            name.split(".")[0]
            for name, gradient in zip(names, gradients, strict=True)
            if gradient is not None and gradient.any()
        }

    shared = {"lstm", "to_latent", "to_profile"}
    assert changed("prediction") == shared
    assert changed("energy") == shared | {"free_energy"}
    assert changed("heat") == shared | {"to_surface", "diffusivity_logit"}
    assert changed("surface") == shared | {"to_surface"}


def test_training_and_the_exported_graph_take_the_same_steps(card):
    short = replace(card, time=replace(card.time, horizon=4), future=None)
    network = make_network({"name": "te_pinn", "units": 16, "dropout": 0, "lags": 3, "days": 4}, short)
    network.linear.weights.normal_(0, 0.1)
    window = network.example(300)["window"]
    expected = network.train()(window).detach().numpy()
    model = export(network, short)
    assert model.run(window=window.numpy()) == pytest.approx(expected, abs=1e-4)
    assert model.run(window=window[:1].numpy()) == pytest.approx(expected[:1], abs=1e-4)


def conducted(random, depths, count=1300):
    """Days by depths: weather at the surface, carried down by the heat equation in Fourier space."""
    surface = np.fft.rfft(1.6 * ar1(random, count, 1, 0.7)[:, 0])
    frequency = 2 * np.pi * np.fft.rfftfreq(count)[:, None]
    weather = np.fft.irfft(
        surface[:, None] * np.exp(-np.sqrt(1j * frequency / (KAPPA * 864)) * np.array(depths)), count, 0
    )
    return 12 + 10 * damped_wave(depths, np.arange(count) - 110) + weather


def test_era5_lands_layers_are_each_forecast():
    random, middles = np.random.default_rng(0), [0, 3.5, 17.5, 64, 194.5]
    values = np.stack([conducted(random, middles) for _ in range(4)], axis=2).reshape(-1, 5, 2, 2) + 273.15
    variables = {
        name: (values[:, index], {"units": "K"}) for index, name in enumerate(["t2m", "stl1", "stl2", "stl3", "stl4"])
    }
    variables["swvl1"] = (random.uniform(0.2, 0.3, values[:, 0].shape), {"units": "m**3 m**-3"})
    file, log = write_nc("era5-land.nc", dataset(variables, days("2018", 1300, "D"))), Log()
    results = run(
        "forecast",
        log,
        INPUT=file,
        VARIABLE="stl2",
        ORIGIN="2021-06-20",
        FALLBACK=False,
        OTHERS=Path("more"),
        SKILL="TEMPORARY_OUTPUT",
    )
    assert "trained on stations" in log.warnings[0]
    assert "soil temperature at 5 cm from stl2 and stl1" in log
    assert (Result(results).tags["depth"], len(Result(results).names)) == ("7-28 cm", 30)
    assert Result(results["SKILL"])["skill"].min() > 0.6
    paths = {1: "more/stl1.tif", 2: results["OUTPUT"], 3: "more/stl3.tif", 4: "more/stl4.tif"}
    for index, tolerance in ((1, 3.5), (2, 2), (3, 0.5), (4, 0.15)):
        assert Result(paths[index]).values[0] == pytest.approx(values[1267, index] - 273.15, abs=tolerance)
    assert len(list(Path("more").iterdir())) == 9
    assert {"stl4_upper", "forecast"} <= set(api.forecast(file, variable="stl1", steps=1))


def test_other_depths_under_other_names_and_too_few():
    table = pd.DataFrame(conducted(np.random.default_rng(1), [8, 30, 70]), columns=list("abc")).assign(
        date=days("2018", 1300, "D")
    )
    mapping = "soil_temp_8cm=a, soil_temp_30cm=b, soil_temp_70cm=c"
    found = api.forecast_table(table, value_field="a", mapping=mapping, steps=2)
    assert found.forecast["variable"].tolist() == list("aabbcc")
    assert found.skill.query("lead == 1").skill.min() > 0.4
    named = table.rename(columns={"a": "SOIL_TEMP_5_DAILY", "b": "SOIL_TEMP_20_DAILY"})
    with pytest.raises(
        api.LandThermError, match=r"3 or more depths, best from 5 cm, 10 cm.*found SOIL_TEMP_5_DAILY at 5 cm"
    ):
        api.forecast_table(named, model="soil-daily")
    assert api.forecast_table(named).verdict.forecaster.card.name == "baseline"
    with pytest.raises(api.LandThermError, match="at most 30 days"):
        api.forecast_table(table, value_field="a", mapping=mapping, steps=31)


def test_a_uscrn_station_binds_by_itself_in_frozen_soil_and_without_forcing(data):
    path = data / "uscrn-soil-daily/stations/AK_Kenai_29_ENE.csv.gz"
    results = run(
        "forecasttable",
        INPUT=path,
        ORIGIN="2023-02-01",
        FALLBACK=False,
        SKILL="TEMPORARY_OUTPUT",
        REPORT=Path("report.html"),
    )
    assert table_of(results).groupby("variable").forecast.count().tolist() == [30] * 5
    assert api.evaluate(results["OUTPUT"], path).query("lead == '1'").rmse.max() < 0.3
    whole = table_of(results, "SKILL").query("lead == 1").rmse_network.to_numpy()
    bare = api.forecast_table(
        pd.read_csv(path).filter(regex="date|SOIL_TEMP"), origin="2023-02-01", fallback=False
    ).skill.query("lead == 1")
    assert max(whole[0], bare.rmse_network.iloc[0]) < 0.3 * bare.rmse_climatology.iloc[0]


@pytest.mark.parametrize(
    ("period", "months", "first"),
    [("year", None, "2020-01-01"), ("year", "jun,jul,aug", "2020-06-01"), ("season", "dec,jan,feb", "2019-12-01")],
)
def test_any_record_with_one_value_a_year_gets_the_yearly_model(period, months, first):
    cube = write_cube(
        "lst.tif", monthly_record(np.random.default_rng(0), cells=200, slope=0.1), days("1990", 360, "MS")
    )
    years, log = run("aggregate", INPUT=cube, PERIOD=period, MONTHS=months)["OUTPUT"], Log()
    found = Result(run("forecast", log, INPUT=years, STEPS=21))
    assert "Model: yearly" in log
    assert (found.names[0], found.names[-1][:4]) == (first, str(int(first[:4]) + 20))
    assert (found.values[-1] - found.values[10]).mean() == pytest.approx(1, abs=0.08)
