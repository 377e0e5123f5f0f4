# DIC and alkalinity from surface to abyss, for the months of 1995.
#   oceancarbon climatology examples/reference/interior.yaml
catalog: reference

bottles: bottles
surface: socat

# All six inputs are annual means at 2°. Monthly temperature and salinity at 4° add the seasons.
atlas: [woa18_annual, levitus_monthly]
# The paper's median spans five of 102 levels. This copy has 24, and by default would get none.
oxygen_filter: 3

regions:
  source: reccap2
  variable: open_ocean
  names: {1: Atlantic, 2: Pacific, 3: Indian, 4: Arctic, 5: Southern}

stations:
  HOT: {source: hot_surface, lat: 22.75, lon: -158}
  BATS: {source: bats_surface, lat: 31.67, lon: -64.17}
  CARIACO: {source: cariaco, lat: 10.5, lon: -64.67}

comparisons:
  anthropogenic: {source: glodap_mapped, variable: TCO2_mmol, minus: PI_TCO2_mmol}
  dic:
    GLODAPv2.2016b: {source: glodap_mapped, variable: TCO2_mmol, year: 2002}
  pco2:
    Takahashi: {source: takahashi, year: 2000}
