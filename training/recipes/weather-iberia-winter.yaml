name: weather-iberia-winter
description: Daily temperature and rain over Iberia in winter, up to seven days ahead. A worked example.
trained_on: NCEP/NCAR Reanalysis 1 (NOAA) over Iberia at 1.9 degrees, the winters of 1983 to 1999
caution: It is regional and seasonal. It holds for Iberia in December to February, on cells of about 1.9 degrees.
kind: field
time:
  {step: day, window: 3, horizon: 7, most_steps: 7, history: 2, harmonics: 0, trend: false, season: false,
   months: [dec, jan, feb], backtest_every: 3}
inputs:
  - {name: tas, target: true, transform: departure, extras: [present, mean]}
  - {name: pr, label: rain, target: true, transform: departure, extras: [mean]}
  - {name: psl, label: sea-level pressure, transform: departure}
  - {name: hus850, label: specific humidity at 850 hPa, transform: departure}
  - {name: ta850, label: temperature at 850 hPa, transform: departure}
sources:
  - &iberia
    name: iberia
    file: $LANDTHERM_DATA/ncep-iberia-winter-daily/ncep_iberia_djf_daily_1983_2002.nc
    train: [1982-12, 1996-02]
    validation: [1996-12, 1999-02]
    test: [1999-12, 2002-02]
network: {name: cnn_lstm}
schedule: {epochs: 14, patience: 6, batch: 16, rate: 0.002, weight_decay: 0.05}
scoring:
  level: 0.95
  importance: true
  regions: {west: [-10, 35, -4.5, 45], east: [-4.5, 35, 5, 45]}
  baselines:
    ridge: {method: ridge, by_cell: true}
    forest: {method: forest, leads: [1, 7]}
variants:
  CNN: {network.units: []}
  LSTM: {network.filters: []}
  BiLSTM: {network.filters: [], network.bidirectional: true}
  physics-constrained: {network.physics: 0.2}
  east left out:
    sources:
      - {<<: *iberia, held_out: [-4.5, 35, 5, 45]}
    scoring: {regions: {east: [-4.5, 35, 5, 45]}}
sweep:
  time.window: [2, 5]
  schedule.rate: [0.001, 0.004]
folds: 5
