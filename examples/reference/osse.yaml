# A CESM climatology sampled as SOCAT really sampled, and what more sampling of the Southern Ocean would add.
# The truth has twelve months, so each member takes the cells of one year of SOCAT. It has no wind, so no flux is scored.
catalog: reference
truth: {kind: model, files: cesm_climatology}

platforms:
  socat: {kind: mask, file: socat, years: [2000, 2019]}
  winter_atlantic: {kind: ship, months: [7, 8], route: [{lat: -36, lon: 15}, {lat: -51, lon: 0}, {lat: -60, lon: 0}]}
  winter_indian: {kind: ship, months: [7, 8], route: [{lat: -45, lon: 146}, {lat: -62, lon: 140}]}
  winter_pacific: {kind: ship, months: [7, 8], route: [{lat: -48, lon: 175}, {lat: -63, lon: -170}]}
  floats: {kind: float, number: 100, launch: {south: -65, north: -35}, noise: 11}
  saildrones: {kind: saildrone, number: 4, box: {south: -61, north: -57}, legs: 40, period: 0.25}

scenarios:
  socat: [socat]
  winter_lines: [socat, winter_atlantic, winter_indian, winter_pacific]
  floats: [socat, floats]
  saildrones: [socat, saildrones]
zone: Southern Ocean

# A short search keeps the example quick.
method: {trials: 4}
members: 6
