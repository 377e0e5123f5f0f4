"""How far to trust the maps: withheld trials, the size of errors, their correlation, and flux totals."""
