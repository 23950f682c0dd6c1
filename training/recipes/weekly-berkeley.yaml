# Berkeley Earth's daily land files (Complete_TAVG_Daily_LatLong1_*.nc), as downloaded, in the folder BERKELEY_EARTH.
extends: weekly-india
name: weekly-berkeley
trained_on: Berkeley Earth, weekly means of daily land temperature at 1 degree, 1950 to 2010
sources:
  - name: berkeley
    file: $BERKELEY_EARTH
    start: 1950
    period: week
    least_complete: 0.9
    train: [1950, 2005]
    validation: [2006, 2010]
    test: [2011, 2020]
network.width: 16
schedule.batch: 16
