name: yearly
description: Next year's temperature, or next summer's, from the last seven.
trained_on: ECMWF reanalysis, yearly and seasonal means of 2 m air temperature over land (1981 to 2008) and Peru (1960 to 2008)
time: {step: year, window: 7, horizon: 1, default_steps: 5, most_steps: 200, backtest_leads: 5, history: 10, season: false}
inputs:
  - {name: temperature, standard_name: temperature, target: true, extras: [present, memory]}
sources:
  - &global
    name: global
    file: $LANDTHERM_DATA/erai-global-monthly/erai_t2m_monthly_1deg_land_1981_2019.nc
    period: year
    mask: {variable: land_fraction}
    train: [1981, 2003]
    validation: [2004, 2008]
    test: [2009, 2018]
  - {<<: *global, name: global summers, months: [jun, jul, aug]}
  # Other seasons and an older record give more independent years than 23, which a network soon learns by heart.
  - {<<: *global, name: winters, months: [dec, jan, feb], test: null}
  - {<<: *global, name: springs, months: [mar, apr, may], test: null}
  - {<<: *global, name: autumns, months: [sep, oct, nov], test: null}
  - name: peru
    inputs:
      temperature: {file: $LANDTHERM_DATA/era5-peru-monthly/era5_peru_monthly_1960_2020.nc, variable: t2m}
    period: year
    train: [1960, 2003]
    validation: [2004, 2008]
    test: [2009, 2020]
    weight: 0.5
network: {name: lstm, units: [50], dropout: 0.3}
schedule: {epochs: 4, samples: 60000, batch: 512, rate: 0.0007, mirror: true, gaps: 0.1}
scoring: {level: 0.9}
sweep:
  time.window: [3, 5, 9, 11]
