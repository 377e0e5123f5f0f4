"""The build step of `prefect.yaml`: from the operator's files and environment to a deployment's parameters."""

import os
from pathlib import Path
from typing import Any, get_type_hints

from prefect.utilities.importtools import import_object

from oceancarbon.errors import InputError
from oceancarbon.flows.declare import refuse_secrets
from oceancarbon.settings import load_config
from oceancarbon.store.location import Store


def read_job(flow: str, file: str) -> dict[str, Any]:
    """Read `file` in the folder OCEANCARBON_JOBS as the command would, so that a mistake shows on deploying.

    Without the file there is no default `config`, and each run must bring its own.
    """
    folder = Path(_required("OCEANCARBON_JOBS", "the folder of the jobs' YAML files")).expanduser()
    if not folder.is_dir():
        raise InputError(f"OCEANCARBON_JOBS is {folder}, which is no folder; correct it.")
    job: dict[str, Any] = {
        "store": Store.at(_required("OCEANCARBON_STORE", "the store, such as s3://oceancarbon")).url,
        "ray": os.environ.get("OCEANCARBON_RAY") or None,
        "configured": (folder / file).exists(),
    }
    if job["configured"]:
        model = next(iter(get_type_hints(import_object(flow).fn).values()))
        job["config"] = load_config(folder / file, model).model_dump(mode="json")
    else:
        print(f"There is no {folder / file}: this job gets no schedule, and each run needs a configuration.")
    refuse_secrets(file, job)
    return job


def _required(variable: str, meaning: str) -> str:
    if not os.environ.get(variable):
        raise InputError(f"{variable} is not set; set it to {meaning}.")
    return os.environ[variable]
