import pandas as pd
import pytest


@pytest.fixture(scope="session")
def golden(reference_data):
    """Reads a table of R's results by name."""

    def read(name):
        table = pd.read_csv(reference_data / "golden" / "imputation" / f"{name}.csv")
        if "year" in table:
            table["time"] = pd.to_datetime(table[["year", "month"]].assign(day=1))
        return table

    return read
