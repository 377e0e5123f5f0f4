"""Prefect tasks, one a stage, and the fan-out to Ray."""
