# Scores a method on the SOCAT table with the table's own drivers, on the 268,017 cell-months of the open ocean
# from 1992-01 to 2019-08. The scores are in metrics.json, under skill.all.
#   oceancarbon update examples/reference/surface-skill.yaml --store skill-store
# The table has drivers only where ships sailed, so the maps of this run take the gridded ones below. For maps,
# prefer surface.yaml, which trains on what it maps from.
catalog: reference
first_year: 1992
through: 2019-08

observations:
  source: socat
  first: 1992-01
  last: 2019-08
  deeper_than: 200
  own_drivers:
    sst: sst
    sss: sss
    mld: log_mld
    chl: log_chl
    xco2: xco2
    sst_anomaly: sst_anom
    sss_anomaly: sss_anom
  required: [sst, sss, mld, xco2]

model:
  method: blend
  # The table's columns, depth, place and season: nothing from the gridded drivers.
  features:
    [sst, sss, mld, chl, xco2, sst_anomaly, sss_anomaly, elevation,
     lat, sin_lon, cos_lon, x_plus_y, x_minus_y, sin_month, cos_month]
  block_folds: 0
  final_years: 0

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
