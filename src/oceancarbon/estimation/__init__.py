"""Seawater properties estimated from others (ESPER; Carter et al. 2021, Dias and Carter 2025)."""
