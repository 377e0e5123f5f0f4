# The monthly surface product from the providers' own files. docs/data.md says what it fetches.
#   oceancarbon ingest --check examples/production/surface.yaml
#   oceancarbon update examples/production/surface.yaml
# One line replaces any source, as in `sss: {url: my_salinity.nc}`.
catalog: upstream
first_year: 1982
due_after_days: 7

observations: socat
elevation: {source: etopo, variable: z}
regions:
  source: reccap2
  variable: open_ocean
  names: {1: Atlantic, 2: Pacific, 3: Indian, 4: Arctic, 5: Southern}

drivers:
  sst: oisst_sst
  ice: {source: oisst_ice, units: "1", blank_is_zero: true}
  # EN4 is for non-commercial use only. Otherwise take {source: godas_salinity, variable: salt}.
  sss: {source: en4, variable: salinity}
  mld: {source: mixed_layer, variable: mld_dr003, units: m}
  chl: occci_chl
  # Mauna Loa continues the boundary-layer reference past its last year.
  xco2: [{source: mauna_loa_xco2, variable: average}, noaa_xco2]
  wind_moment2: era5
  slp: era5
  # Zhong's method also takes climate indices:
  # other: {oni: oni, sam: sam}

stations:
  HOT: {source: hot_surface, lat: 22.75, lon: -158}
