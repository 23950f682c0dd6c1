# The night-LST paper's own set-up, baselines, ablations and alpha sweep, on 24 Iranian sites. They have no soil moisture.
name: paper-night-lst
trained_on: Terra night LST (MOD21C3), NDVI (MOD13A3) and ERA5-Land rain at 24 sites in northern Iran, 2001 to 2014
caution: It knows the temperatures of northern Iran only.
time: {step: month, window: 12, horizon: 4, default_steps: 12, backtest_leads: 12, history: 2}
inputs:
  - {name: lst, standard_name: surface_temperature, units: degC, target: true, transform: value}
  - {name: ndvi, transform: value}
  - {name: rain, transform: value}
sources:
  - name: iran
    inputs:
      lst: {file: $LANDTHERM_DATA/iran-caspian-monthly-2000-2024/MOD21C3_Monthly_LSTNight_2000_2024.csv}
      ndvi: {file: $LANDTHERM_DATA/iran-caspian-monthly-2000-2024/MOD13A3_Monthly_NDVI_2000_2024.csv}
      rain: {file: $LANDTHERM_DATA/iran-caspian-monthly-2000-2024/ERA5_LAND_Monthly_total_precipitation_sum_2000_2024.csv}
    zone_field: St_Name
    drift: keep  # The scores are for the values as published.
    train: [2001, 2012]
    validation: [2013, 2014]
    test: [2015, 2024]
network: {name: pg_st_bilstm}
schedule: {epochs: 60, patience: 15, batch: 64, rate: 0.002}
scoring:
  baselines:
    fixed climatology: {method: normal, period: [2001, 2014]}
variants:
  linear: {network: {name: linear}, schedule.rate: 0.01}
  LSTM: {network: {name: lstm}}
  BiLSTM: {network: {name: lstm, bidirectional: true}}
  TCN: {network: {name: tcn}}
  no physics term: {network.alpha: 1}
  no Transformer: {network.blocks: 0}
  no drivers: {without: [ndvi, rain]}
sweep:
  network.alpha: [0.70, 0.75, 0.80, 0.90, 0.95]
