# What floats would add to a summer ship, with a CMIP6 model as the truth.
#   oceancarbon osse examples/production/osse.yaml
# Another model is one line a variable: {url: "https://.../tos/gn/v20190308/", since: 2010, until: 2014}.
catalog: upstream
truth:
  kind: model
  files: [cmip6_spco2, cmip6_tos, cmip6_sos, cmip6_mlotst, cmip6_chlos]
  years: [2010, 2014]
  region: {south: -60, north: -35, west: -20, east: 20}
  front: -45

scenarios: [ship_summer, ship_summer_winter, floats]
members: 100
