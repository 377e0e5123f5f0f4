# Gap filling of DIC at four stations, with the assessment of Vance et al. (2022).
#   oceancarbon assess examples/reference/stations.yaml
catalog: reference
variable: dic

stations:
  HOT: {files: [hot_surface, hot_profiles], lat: 22.75, lon: -158, first: 1998-01, last: 2015-12}
  BATS: {files: [bats_surface, bats_pigments], lat: 31.67, lon: -64.17, first: 1998-01, last: 2015-12}
  CARIACO: {files: cariaco, lat: 10.5, lon: -64.67, first: 1997-09}
  Papa: {files: papa, lat: 50.1, lon: -144.85}

gridded:
  temperature: [ersst_v3b, ersst_v5]
  salinity: woa18_salinity
  chl: {source: oceanflux_2010, climatology: true}
