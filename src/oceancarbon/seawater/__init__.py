"""Seawater chemistry and air-sea exchange."""
