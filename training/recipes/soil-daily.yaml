name: soil-daily
description: Daily soil temperature at three or more depths, up to 30 days ahead.
trained_on: 38 stations of NOAA's U.S. Climate Reference Network, 2009 to 2019
caution: It was trained on stations in the United States, not on grids.
time: {step: day, window: 10, horizon: 30, most_steps: 30, history: 2, harmonics: 2, trend: false, season: false,
       backtest_every: 6}
inputs:
  # The site's long-term means (`mean`) are its static properties: any record supplies them.
  - {name: SOIL_TEMP_5_DAILY, target: true, transform: departure, extras: [present, normal, spread, memory]}
  - {name: SOIL_TEMP_10_DAILY, target: true, transform: departure, extras: [present]}
  - {name: SOIL_TEMP_20_DAILY, target: true, transform: departure, extras: [present, normal]}
  - {name: SOIL_TEMP_50_DAILY, target: true, transform: departure, extras: [present]}
  - {name: SOIL_TEMP_100_DAILY, target: true, transform: departure, extras: [present, normal, memory]}
  - {name: SOIL_MOISTURE_5_DAILY, label: soil moisture, optional: true, extras: [present, mean]}
  - {name: SOIL_MOISTURE_20_DAILY, label: soil moisture, optional: true}
  - {name: T_DAILY_AVG, optional: true, transform: departure, extras: [present, normal]}
  - {name: SUR_TEMP_DAILY_AVG, optional: true, transform: departure, extras: [present]}
  - {name: P_DAILY_CALC, label: rain, optional: true}
  - {name: SOLARAD_DAILY, label: solar radiation, optional: true}
  - {name: RH_DAILY_AVG, label: relative humidity, optional: true}
sources:
  - name: uscrn
    file: $LANDTHERM_DATA/uscrn-soil-daily/stations/*.csv.gz
    held_out: 2
    train: [2009, 2017]
    validation: [2018, 2019]
    test: [2020, 2024]
network: {name: te_pinn, lags: 10, days: 4}
# A typical error of forecast air temperature on days 1 to 10, in kelvin.
future_errors: [1, 1.2, 1.5, 1.8, 2.2, 2.6, 3, 3.6, 4.3, 5]
schedule: {epochs: 10, samples: 60000, batch: 128, rate: 0.005, weight_decay: 0.05, gaps: 0.05, forget: 0.15, mirror: true}
scoring:
  leads: [1, 2, 3, 4, 5, 6, 7, 15, 30]
  every: 3
  level: 0.9
  baselines:
    ridge: {method: ridge}
    boosting: {method: boosting, lags: 4, leads: [1, 7, 30]}
# At the ablations' budget.
variants:
  attention LSTM: {network: {name: lstm, units: [128, 128], dropout: 0.15, attention: true}, schedule.epochs: 2}
  encoder-decoder LSTM:
    {network: {name: te_pinn, weights: [0, 0, 0], latent: 0, feedback: false}, schedule.epochs: 2}
  no linear part: {network.lags: 0, schedule.epochs: 2}
