name: monthly
description: Monthly temperature from its own history, for any region.
trained_on: ECMWF reanalysis, monthly 2 m air temperature over land at 1 degree, 1981 to 2008
time: {step: month, window: 12, horizon: 4, default_steps: 12, backtest_leads: 12, season: false}
inputs:
  # The place's own seasonal cycle stands for the month's sine and cosine, which mean the opposite south of the equator.
  - {name: temperature, standard_name: temperature, target: true, extras: [present, cycle, spread, memory]}
sources:
  - name: global
    file: $LANDTHERM_DATA/erai-global-monthly/erai_t2m_monthly_1deg_land_1981_2019.nc
    mask: {variable: land_fraction}
    train: [1981, 2005]
    validation: [2006, 2008]
    test: [2009, 2018]
  - name: iran
    file: $LANDTHERM_DATA/iran-caspian-monthly-2000-2024/MOD21C3_Monthly_LSTNight_2000_2024.csv
    zone_field: St_Name
    drift: keep  # The scores are for the values as published.
    test: [2015, 2024]
network: {name: pg_st_bilstm, heads: 2, units: [8, 8], dropout: 0, skip: true}
# Longer training only learns these years by heart: the validation error stops falling after the first 250,000 samples.
schedule: {epochs: 2, samples: 125000, batch: 512, rate: 0.004, mirror: true, gaps: 0.15}
scoring:
  level: 0.9
  baselines:
    ridge: {method: ridge, mean_years: 5, refit: true}
  regions: {north of 40 N: [-181, 40, 181, 90]}
variants:
  paper-sized: {network: {name: pg_st_bilstm, skip: true}}
  linear: {network: {name: linear}}
  no physics term: {network.alpha: 1}
