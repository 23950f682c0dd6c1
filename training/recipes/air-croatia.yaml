name: air-croatia
description: Air temperature in Croatia from 8-day day and night LST, elevation and distance from the sea. A worked example.
trained_on: >-
  MOD11A2 (NASA) and 115 stations of the Croatian Meteorological and Hydrological Service in 2006, as assembled by
  Hengl et al. (2012)
caution: It is regional. It holds for 8-day composites of Croatia, and it was trained on one year.
kind: static
inputs:
  - {name: MDTEMP, standard_name: air_temperature, target: true}
  - {name: LST_Day_1km, label: day LST}
  - {name: LST_Night_1km, label: night LST}
  - {name: hrgrid1km_HRdem, label: elevation in m, standard_name: surface_altitude}
  - {name: hrgrid1km_HRdsea, label: distance from the sea in km}
stations:
  name: croatia
  file: $LANDTHERM_DATA/croatia-2006/hrtemp2006_stations.csv
  observations: $LANDTHERM_DATA/croatia-2006/hrtemp2006_meteo.csv
  value_field: MDTEMP
  zone_field: IDSTA
  rasters:
    - {file: $LANDTHERM_DATA/croatia-2006/LST2006HR, variable: LST_Day_1km}
    - {file: $LANDTHERM_DATA/croatia-2006/LST2006HR, variable: LST_Night_1km}
    - {file: $LANDTHERM_DATA/croatia-2006/hrgrid1km_HRdem.tif}
    - {file: $LANDTHERM_DATA/croatia-2006/hrgrid1km_HRdsea.tif}
  fold_file: air-croatia-folds.csv
  blur: 0.15
  regions:
    coast: {hrgrid1km_HRdsea: [-1, 10]}
    mountains: {hrgrid1km_HRdsea: [10, 110]}
    plain: {hrgrid1km_HRdsea: [110, 10000]}
network: {name: dnn, layers: [32, 32, 32, 32]}
schedule: {epochs: 50, patience: 100, batch: 128, rate: 0.004, weight_decay: 0.05}
variants:
  new dates: {stations.folds_by: date}
