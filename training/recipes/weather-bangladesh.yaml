# Which of a station's readings matter for tomorrow's. The data have no licence to share, so no model is shipped.
name: weather-bangladesh
trained_on: Bangladesh Meteorological Department, daily station readings
time: {step: day, window: 5, horizon: 7, most_steps: 7, history: 4, harmonics: 4, trend: false, backtest_every: 6}
inputs:
  - {name: tmax_c, target: true, transform: departure, extras: [present]}
  - {name: rain_mm, target: true, transform: departure, extras: [normal]}
  - {name: tmin_c, transform: departure}
  - {name: rh_pct, transform: departure}
  - {name: sunshine_h, transform: departure}
sources:
  - {name: bangladesh, file: $LANDTHERM_DATA/bmd-bangladesh-daily/bmd_daily_1948_2014.csv.gz, start: 1981}
network: {name: lstm, units: [128, 64]}
schedule: {epochs: 4, samples: 80000, batch: 256, rate: 0.002}
scoring:
  leads: [1, 7]
  importance: true
  baselines:
    ridge: {method: ridge, by_cell: true}
