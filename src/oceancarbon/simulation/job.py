"""A job's configuration, with a catalog that marks its files as simulated."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

_DATATYPES = {".csv": "CSV", ".nc": "HDF5", ".parquet": "Parquet"}


def write_job(path: Path, files: Mapping[str, str], settings: Mapping[str, Any], seed: int = 0) -> Path:
    """`files` gives each source's file or pattern, in the folder of the configuration `path`, which is returned."""
    entries = {
        name: {
            "datatype": f"intake.readers.datatypes:{_DATATYPES[Path(file).suffix]}",
            "user_parameters": {},
            "kwargs": {"url": f"{{CATALOG_DIR}}/{file}"},
            "metadata": {"credit": f"The simulated ocean of oceancarbon, seed {seed}", "simulated": True},
        }
        for name, file in files.items()
    }
    catalog = {"version": 2, "metadata": {}, "aliases": {}, "entries": {}, "user_parameters": {}}
    path.with_name("catalog.yaml").write_text(yaml.safe_dump(catalog | {"data": entries}), "utf-8")
    path.write_text(yaml.safe_dump({"catalog": "catalog.yaml", **settings}, sort_keys=False), "utf-8")
    return path
