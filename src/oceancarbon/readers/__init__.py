"""Providers' files, read into our names, units and grids."""
