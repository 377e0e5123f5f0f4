"""A simulated ocean with a known truth."""
