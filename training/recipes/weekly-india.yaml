# The India Meteorological Department's grid has no licence to share, so no model made from it is shipped.
name: weekly-india
trained_on: India Meteorological Department, weekly means of the daily maximum and minimum at 1 degree, 1951 to 2010
kind: grid
time: {step: week, window: 50, horizon: 1, default_steps: 520, history: 10, harmonics: 8, season: false,
       backtest_leads: 52, backtest_every: 7}
inputs:
  - {name: temperature, standard_name: temperature, target: true}
sources:
  - &india
    name: india
    file: $LANDTHERM_DATA/imd-india-daily/imd_tmax_tmin_daily_1deg_1951_2020.nc
    inputs: {temperature: {variable: [tmax, tmin]}}
    period: week
    least_complete: 0.999
    train: [1951, 2005]
    validation: [2006, 2010]
    test: [2011, 2020]
network: {name: tracking, width: 64, dropout: 0.1}
schedule: {epochs: 8, patience: 4, batch: 64, rate: 0.0005, mirror: true}
scoring:
  leads: [[1, 520], [1, 260], [261, 520]]
  every: 1000
  members: 20
  baselines:
    1981-2010 climatology: {method: normal, period: [1981, 2010]}
variants:
  no tracking: {network.latent: 0}
  GRU: {network.latent: 0, network.body: gru}
  LSTM: {network.latent: 0, network.body: lstm}
  # The paper's own set-up: temperatures in, temperatures out, with no normal to return to.
  paper: &paper
    inputs: [{name: temperature, standard_name: temperature, target: true, transform: value}]
    schedule: {epochs: 20, patience: 20, batch: 64, rate: 0.001}
    network.dropout: 0
  paper, no tracking: {<<: *paper, network.latent: 0}
  paper, GRU: {<<: *paper, network.latent: 0, network.body: gru, schedule: {epochs: 8, batch: 64, rate: 0.003}}
  paper, LSTM: {<<: *paper, network.latent: 0, network.body: lstm, schedule: {epochs: 8, batch: 64, rate: 0.003}}
  five years:
    sources: [{<<: *india, train: [1951, 2010], validation: [2011, 2015], test: [2016, 2020]}]
    scoring.leads: [[1, 260]]
    scoring.baselines: {1981-2010 climatology: {method: normal, period: [1981, 2010]}}
sweep:
  time.window: [30, 40]
