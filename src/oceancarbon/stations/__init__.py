"""Gap filling of station time series (Vance et al. 2022)."""
