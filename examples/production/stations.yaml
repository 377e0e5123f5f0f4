# Gap filling of DIC at the Hawaii Ocean Time-series, with the surface job's sources as covariates.
#   oceancarbon assess examples/production/stations.yaml
catalog: upstream
variable: dic

stations:
  HOT: {files: hot_surface, lat: 22.75, lon: -158}

gridded:
  temperature: oisst_sst
  # EN4 is for non-commercial use only.
  salinity: {source: en4, variable: salinity}
  chl: occci_chl
