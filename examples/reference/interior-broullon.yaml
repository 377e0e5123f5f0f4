# The method of Broullón et al. (2020), with a smaller search than theirs. Each fold repeats the search.
#   oceancarbon climatology examples/reference/interior-broullon.yaml
catalog: reference

bottles: bottles
surface: socat
atlas: [woa18_annual, levitus_monthly]
oxygen_filter: 3
nutrients: estimated
constants: mehrbach_dickson_millero1987

# `method: broullon` alone is the whole search, for a cluster: 16 to 256 units with ten starts each.
method:
  name: broullon
  units: [16, 32, 64, 128]
  alkalinity_units: [32]
  starts: 2
folds: 3

comparisons:
  anthropogenic: {source: glodap_mapped, variable: TCO2_mmol, minus: PI_TCO2_mmol}
  dic:
    GLODAPv2.2016b: {source: glodap_mapped, variable: TCO2_mmol, year: 2002}
  pco2:
    Takahashi: {source: takahashi, year: 2000}
