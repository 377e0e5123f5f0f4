# Monthly surface CO2 from 1992 by the method of Zhong et al. (2022). A reduced run: the report lists the
# predictors that these drivers lack.
#   oceancarbon update examples/reference/zhong.yaml --store zhong-store
catalog: reference
first_year: 1992

observations: socat
# Each of the harder trials would cost one more search.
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

stations:
  HOT: {source: hot_surface, lat: 22.75, lon: -158}
  BATS: {source: bats_surface, lat: 31.67, lon: -64.17}
