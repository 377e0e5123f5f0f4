"""Sampling experiments: what a ship, float or Saildrone would add (Djeutchouang et al. 2022)."""
