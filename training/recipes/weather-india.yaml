# The India Meteorological Department's grid has no licence to share, so no model made from it is shipped.
name: weather-india
trained_on: India Meteorological Department, daily mean of the maximum and minimum at 1 degree, 1951 to 2010
caution: It is regional. It holds for India, on cells of 1 degree.
kind: field
time: {step: day, window: 4, horizon: 7, most_steps: 7, history: 10, harmonics: 6, backtest_every: 6}
inputs:
  - {name: temperature, standard_name: temperature, target: true, transform: departure,
     extras: [present, normal, mean, memory]}
sources:
  - name: india
    file: $LANDTHERM_DATA/imd-india-daily/imd_tmax_tmin_daily_1deg_1951_2020.nc
    inputs: {temperature: {variable: [tmax, tmin]}}
    least_complete: 0.999
    train: [1951, 2005]
    validation: [2006, 2010]
    test: [2011, 2020]
network: {name: cnn_lstm, dropout: 0.1}
schedule: {epochs: 6, samples: 1400, batch: 4, rate: 0.002}
scoring:
  regions: {north: [60, 23, 100, 40], south: [60, 5, 100, 23]}
  baselines:
    ridge: {method: ridge, lags: 7, by_cell: true}
    forest: {method: forest, leads: [1, 7]}
