# Monthly surface CO2 for 1982-01 to 2020-08 from SOCAT.
#   oceancarbon update examples/reference/surface.yaml
catalog: reference
first_year: 1982

observations: socat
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

stations:
  HOT: {source: hot_surface, lat: 22.75, lon: -158}
  BATS: {source: bats_surface, lat: 31.67, lon: -64.17}
