name: monthly-drivers
description: Monthly temperature from its own history, NDVI, rain and soil moisture, in any units.
trained_on: >-
  the monthly model, then MODIS day LST and NDVI, IMERG rain and GLDAS soil moisture (NASA) over Texas at 0.25 degrees,
  2001 to 2017
caution: What it knows of the drivers was learnt in Texas.
time: {step: month, window: 12, horizon: 4, default_steps: 12, backtest_leads: 12, season: false}
inputs:
  - {name: temperature, standard_name: temperature, target: true, extras: [present, cycle, spread, memory]}
  - {name: ndvi, label: NDVI}
  - {name: rain, label: rain}
  - {name: soil_moisture, label: soil moisture}
sources:
  - name: texas
    file: $LANDTHERM_DATA/texas-monthly-2001-2022/texas_zscore_cube.nc
    inputs:
      temperature: {variable: lst_day_z}
      ndvi: {variable: ndvi_z}
      rain: {variable: spi3}
      soil_moisture: {variable: soil_moisture_z}
    train: [2001, 2015]
    validation: [2016, 2017]
    test: [2018, 2022]
start_from: monthly
# Texas has only a few independent droughts, so least squares fits the drivers' few weights before any gradient step.
network: {name: pg_st_bilstm, heads: 2, units: [8, 8], dropout: 0, skip: true, fit_last_step: true}
schedule: {epochs: 3, samples: 30000, batch: 512, rate: 0.0003, mirror: true}
scoring:
  level: 0.9
  importance: true
  baselines:
    ridge: {method: ridge, lags: 3, mean_years: 5, refit: true}
variants:
  no drivers: {without: [ndvi, rain, soil_moisture]}
  monthly, untuned: {without: [ndvi, rain, soil_moisture], network.fit_last_step: false, schedule.rate: 0}
