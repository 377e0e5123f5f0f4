# The experiments of Djeutchouang et al. (2022), section 2.3.4. The paper gives no start for floats and gliders.
platforms:
  # At ten knots this period gives the authors' 43 samples a crossing.
  ship_summer: &ship
    kind: ship
    route: [{lat: -40.09, lon: 2.5}, {lat: -49.95, lon: 2.5}]
    period: 0.0587
    months: [1, 2]
  ship_winter: {<<: *ship, months: [7, 8]}
  ship_autumn: {<<: *ship, months: [4, 5]}
  ship_spring: {<<: *ship, months: [10, 11]}
  float_saz: {kind: float, side: north, launch: {south: -43.5, north: -41.5, west: -10, east: -8}}
  float_pfz: {kind: float, side: south, launch: {south: -48.5, north: -46, west: -10, east: -8}}
  glider_saz: {kind: glider, lat: -42.5, lon: 2.5}
  glider_pfz: {kind: glider, lat: -47, lon: 2.5}
  saildrone: {kind: saildrone, box: {south: -46, north: -42, west: -9.95, east: 9.95}, legs: 8}
scenarios:
  ship_summer: [ship_summer]
  ship_summer_winter: [ship_summer, ship_winter]
  ship_autumn_spring: [ship_autumn, ship_spring]
  float_saz: [ship_summer, float_saz]
  float_pfz: [ship_summer, float_pfz]
  floats: [ship_summer, float_saz, float_pfz]
  glider_saz: [ship_summer, glider_saz]
  glider_pfz: [ship_summer, glider_pfz]
  saildrone: [ship_summer, saildrone]
