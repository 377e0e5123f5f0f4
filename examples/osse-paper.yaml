# The experiments of Djeutchouang et al. (2022) on the SIMULATED ocean of 40-50°S, 10°W-10°E: 1/12°, daily, a year.
truth: {kind: regional}
scenarios: paper
members: 10
