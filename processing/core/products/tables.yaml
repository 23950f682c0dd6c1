# Products that come only as tables. This file continues catalogue.yaml; docs/table-units.md explains it.
# `match` is searched in these lines: the file's name, its fields with commas between them, and the notes above them.

table_products:
  NASA POWER:
    match: "NASA/POWER |^POWER_(Point|Regional)_(Hourly|Daily|Monthly)_\\d{4}"
    credit: NASA POWER
    variables:
      - {<<: *air, names: "T(2|10)M(_MAX|_MIN)?", units: degC}
      - {names: "TS(_MAX|_MIN)?", standard_name: surface_temperature, units: degC}
      - {names: "T2MDEW|T2MWET|T2M_RANGE", standard_name: temperature, units: degC}
      - {<<: *rain, names: "PRECTOT(CORR)?_SUM", units: mm}
      - {<<: *rain, names: "(IMERG_)?PRECTOT(CORR)?"}  # Its unit differs from file to file, and is in the notes.
  KNMI:
    match: "(?<=\\n)STN,YYYYMMDD,"
    credit: KNMI
    variables:
      - {<<: *air, names: "TG|TN|TX|T10N|T", units: 0.1 degC}
      - {<<: *rain, names: "RH|RD", units: 0.1 mm}
  ECA&D:
    match: "(?<=\\n)(STAID,)?SOUID,DATE,[A-Z]{2},Q_[A-Z]{2}\\n"
    credit: European Climate Assessment & Dataset
    variables:
      - {<<: *air, names: "TG|TN|TX", units: 0.1 degC}
      - {<<: *rain, names: RR, units: 0.1 mm}
  GSOD:
    match: "(?<=,)TEMP,(TEMP_ATTRIBUTES,)?DEWP,[^\\n]*MXSPD,GUST,MAX,[^\\n]*PRCP"
    credit: NOAA NCEI
    variables:
      - {<<: *air, names: "TEMP|MAX|MIN", units: degF, fill: 9999.9}
      - {names: DEWP, standard_name: dew_point_temperature, units: degF, fill: 9999.9}
      - {<<: *rain, names: PRCP, units: in, fill: 99.99}
  GHCN-Daily:  # As NCEI's archive has it. A search on its website gives other units, and another order of fields.
    match: "^(?-i:[A-Z]{2}[01CEMNRSW][A-Z\\d]{8})\\.(csv|dly)(\\.gz)?\\n([A-Z]{4}\\n|STATION,DATE,LATITUDE,)\
      |(?<=\\n)STATION,DATE,LATITUDE,LONGITUDE,ELEVATION,NAME,PRCP,PRCP_ATTRIBUTES,SNOW,"
    credit: NOAA NCEI
    variables:
      - {<<: *air, names: "TMAX|TMIN|TAVG|TOBS", units: 0.1 degC}
      - {<<: *rain, names: PRCP, units: 0.1 mm}
  NOAA Climate Data Online:  # In its standard units, where its temperatures show that they were chosen.
    match: "(?<=\\n)STATION,(STATION_)?NAME,((LATITUDE|LONGITUDE|ELEVATION),)*DATE,"
    credit: NOAA NCEI
    variables:
      - {<<: *air, names: "TMAX|TMIN|TAVG|TOBS", units: degF}
      - {<<: *rain, names: PRCP, units: in}
  USCRN:
    match: "(?<=[\\n,])WBANNO,(LST_DATE|UTC_DATE|LST_YRMO),|(?<=,)T_DAILY_AVG,[^\\n]*SOIL_TEMP_\\d+_DAILY"
    credit: NOAA NCEI
    variables:
      - {<<: *air, names: "T_(DAILY|MONTHLY)_(AVG|MEAN|MAX|MIN)|T_(CALC|HR_AVG|MAX|MIN)|AIR_TEMPERATURE", units: degC}
      - {names: "SUR_TEMP(_DAILY|_MONTHLY)?(_AVG|_MAX|_MIN)?|SURFACE_TEMPERATURE", standard_name: surface_temperature,
         units: degC}
      - {<<: *soil, names: "SOIL_TEMP_\\d+(_DAILY)?", units: degC}
      - {<<: *water, names: "SOIL_MOISTURE_\\d+(_DAILY)?", fill: -99}
      - {<<: *rain, names: "P_((DAILY|MONTHLY)_)?CALC|PRECIPITATION", units: mm}
      - {names: "LST_(DATE|TIME|YRMO)"}  # Local standard time.
  DWD:
    match: "(?<=\\n)STATIONS_ID,MESS_DATUM(_BEGINN)?,"
    credit: Deutscher Wetterdienst
    variables:
      - {<<: *air, names: "TMK|TXK|TNK|TGK|TT_(TU|TER|10)|(MO|JA)_T[TXN]|(MX|JA_MX)_T[XN]", units: degC}
      - {<<: *soil, names: "V_TE\\d{3}M?", units: degC}
      - {<<: *rain, names: "RSK?|R1|RWS_10|(MO|JA)_RR", units: mm}
  GISTEMP:
    match: "^(GLB|NH|SH|ZonAnn)\\.Ts(\\+dSST)?\\.csv"
    credit: NASA GISS
    variables: [{names: "(?!Year).*", standard_name: surface_temperature_anomaly, units: degC}]
  Berkeley Earth:
    match: "^(Complete_T(AVG|MAX|MIN)|Land_and_Ocean)_(complete|summary)\\.txt"
    credit: Berkeley Earth
    variables: [{names: "(?i)(?!year$|month$).*", standard_name: air_temperature_anomaly, units: degC}]
  HadCET:
    match: "^cet(ml|dl|max|min)\\w*\\d{4}on|^(mean|max|min)temp_(daily|monthly)_totals\\.txt"
    credit: Met Office Hadley Centre
    variables: [{<<: *air, names: "(?i)value", units: degC, fill: -99.9}]

  # Further words by which the fields of any table say what they measure. They say nothing of the unit.
  any table:
    match: "(?!)"
    variables:
      - {names: "(?i)(.*_)?(dew_?p(oin)?t?|dewp\\w*|orvalho)(_.*)?", standard_name: dew_point_temperature, loose: true}
      - {<<: *air, names: "(?i)tavg(_.*)?|t_?(air|max|min|mean|avg|moy|med)(_.*)?|lufttemp\\w*|\\w*気温\\w*|\\w*气温\\w*",
         loose: true}
      - {names: "(?i)(.*_)?((max|min|mean|avg|md)temp|\\w*temp[eé]rat[uú]+r\\w*|температура|suhu|sıcaklık)[CFK]?(_.*)?|temp[CFK]",
         standard_name: temperature, loose: true}
      - {<<: *rain, loose: true,
         names: "(?i)(.*_)?(rr|pr[eé]cip\\w*|rainfall\\w*|niederschlag\\w*|neerslag|nederbörd\\w*|chuva|lluvia|pluie|pioggia\
           |curah_hujan|opady?|yağış|осадки|降水量\\w*)(_.*)?"}
