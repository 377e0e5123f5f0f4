"""Options that every job takes."""

from typing import Annotated

from cyclopts import Parameter

DEFAULT_STORE = "oceancarbon-store"

StoreOption = Annotated[
    str, Parameter(env_var="OCEANCARBON_STORE", help="A folder, or a URL such as s3://bucket/prefix.")
]
RayOption = Annotated[
    str | None, Parameter(help="HOST:PORT of a Ray cluster. Without it, work on this machine.")
]
WorkersOption = Annotated[
    int | None, Parameter(help="The most pieces to run at once. Without it, one a core.")
]
