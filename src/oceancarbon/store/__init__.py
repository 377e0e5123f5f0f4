"""Inputs, finished pieces and versioned products at any fsspec URL."""
