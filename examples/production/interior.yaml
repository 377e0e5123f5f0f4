# DIC and alkalinity from surface to abyss, on the 1° grid of the World Ocean Atlas.
#   oceancarbon climatology examples/production/interior.yaml
catalog: upstream

bottles: glodap
surface: socat
atlas:
  temperature: woa_temperature
  salinity: woa_salinity
  oxygen: woa_oxygen
  nitrate: woa_nitrate
  phosphate: woa_phosphate
  silicate: woa_silicate

regions:
  source: reccap2
  variable: open_ocean
  names: {1: Atlantic, 2: Pacific, 3: Indian, 4: Arctic, 5: Southern}

stations:
  HOT: {source: hot_surface, lat: 22.75, lon: -158}
