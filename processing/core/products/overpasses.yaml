# When each satellite passes over, in hours of local mean solar time at the equator. docs/drift.md gives the sources.
#   day           the daytime overpass in the stable years. The night's is twelve hours later.
#   drifts_from   the first year whose values count as drifted.
#   shifts        hours from the stable overpass, by decimal year. The last stretch is continued in a straight line.
#   layers        the names of layers that may be this satellite's where nothing names the product.
overpasses:
  Terra:
    day: 10.5
    drifts_from: 2022
    shifts: {2020.5: 0, 2021.5: -0.04, 2022.5: -0.24, 2023.5: -0.53, 2024.5: -0.81, 2025.5: -1.40, 2026.5: -1.74,
             2026.95: -2.0}
    layers: &modis_layers "(?i:.*_)?LST_((Day|Night)_(1km|1KM|6km|CMG)|1KM)(_.*)?|LST_(Day|Night)(_anomaly)?"
  Aqua:
    day: 13.583
    drifts_from: 2022
    shifts: {2020.5: 0, 2021.5: 0.02, 2022.5: 0.10, 2023.5: 0.41, 2024.5: 0.85, 2025.5: 1.47, 2026.5: 2.28}
    layers: *modis_layers
  Landsat 7:
    day: 10.25
    has_night: false
    drifts_from: 2018
    shifts: {2017.6: 0, 2021.5: -1.0}
    layers: "(.*_)?ST_B6(_.*)?"
  Suomi-NPP: {day: 13.5}
  NOAA-20: {day: 13.5}
  NOAA-21: {day: 13.5}

view_times:
  names: {day: "(?i)(.*_)?(day_view_time|view_time_day)", night: "(?i)(.*_)?(night_view_time|view_time_night)"}
  # The daily MOD21 products have a file for each overpass.
  either: "(?i)view_time"
  hours_per_count: 0.1
  # The products on the climate modelling grid give UTC.
  utc: {products: "M[OY]D[12]1C\\d|.*_CMG", hours_per_count: 0.2}
