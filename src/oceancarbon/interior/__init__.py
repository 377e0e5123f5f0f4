"""The climatology of DIC from surface to abyss (Broullón et al. 2020)."""
