# Scores Zhong's method and the two fixed sets of predictors on the rows of surface-skill.yaml.
#   oceancarbon update examples/reference/zhong-skill.yaml --store zhong-skill-store
# The table's own drivers are joined by the gridded ones that it lacks. For maps, prefer zhong.yaml.
catalog: reference
first_year: 1992
through: 2019-08

observations:
  source: socat
  first: 1992-01
  last: 2019-08
  deeper_than: 200
  own_drivers: {sst: sst, sss: sss, mld: log_mld, chl: log_chl, xco2: xco2, sst_anomaly: sst_anom, sss_anomaly: sss_anom}
  required: [sst, sss, mld, xco2]

model: {method: zhong, block_folds: 0, final_years: 0}

elevation: etopo
regions:
  source: reccap2
  variable: open_ocean
  names: {1: Atlantic, 2: Pacific, 3: Indian, 4: Arctic, 5: Southern}

drivers:
  sst: [ersst_v3b, ersst_v5]
  sss: woa18_salinity
  mld: mixed_layer
  xco2: noaa_xco2
  chl: {source: oceanflux_2010, climatology: true}
  wind_moment2: {source: oceanflux_2010, climatology: true}
  slp: {source: oceanflux_2010, climatology: true}
  ice: {source: oceanflux_2010, climatology: true}
  other: {oxygen: woa18_annual, nitrate: woa18_annual, phosphate: woa18_annual, silicate: woa18_annual}
