"""Intake catalogs that ship with the package."""
