# The paper's own set-up: four layers of 128 units on the rasters as they are, beside a BPNN.
extends: air-croatia
name: paper-air
description: Air temperature in Croatia, by the published regional DNN.
caution: It reads each scene's mean, so it holds only for 8-day composites with the extent of the training data.
inputs:
  - {name: MDTEMP, standard_name: air_temperature, target: true}
  - {name: LST_Day_1km, label: day LST}
  - {name: LST_Night_1km, label: night LST}
  - {name: LST_Day_1km_scene, label: the scene's mean day LST}
  - {name: LST_Night_1km_scene, label: the scene's mean night LST}
  - {name: hrgrid1km_HRdem, label: elevation in m, standard_name: surface_altitude}
  - {name: hrgrid1km_HRdsea, label: distance from the sea in km}
stations.derive: false
stations.blur: 0.3
network: {name: dnn}
schedule.epochs: 100
variants:
  BPNN: {network: {name: dnn, layers: [64], dropout: 0, activation: sigmoid}, schedule.rate: 0.02}
  new dates: {stations.folds_by: date}
