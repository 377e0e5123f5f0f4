"""The commands that look at published products."""

import json as json_module
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from oceancarbon.cli.options import DEFAULT_STORE, StoreOption
from oceancarbon.errors import InputError


def versions(product: str, *, store: StoreOption = DEFAULT_STORE, json: bool = False) -> None:
    """List the published versions of a product, newest first.

    Parameters
    ----------
    product
        Its name, such as surface.
    json
        Print a JSON list.
    """
    from oceancarbon.store import products

    entries = products.versions(store, product)
    if json:
        print(json_module.dumps(entries, indent=1))
    else:
        lines = [f"{entry['version']}  {entry['summary']}\n  {entry['url']}" for entry in entries]
        print("\n".join(lines) or f"{store} holds no published version of {product}.")


def export(
    product: Literal["surface"],
    output: Path,
    *,
    store: StoreOption = DEFAULT_STORE,
    version: Annotated[str | None, Parameter(name="--product-version")] = None,
    start: str | None = None,
    end: str | None = None,
    box: Annotated[tuple[float, float, float, float] | None, Parameter(allow_leading_hyphen=True)] = None,
    region: str | None = None,
    variables: str | None = None,
    layout: Literal["product", "gcb"] = "product",
) -> None:
    """Write a product, or a part of it, as one NetCDF file.

    Parameters
    ----------
    product
        Its name.
    output
        The file to write, ending in .nc.
    version
        As `oceancarbon versions` lists it. Without it, the newest.
    start
        The first year or month, as 2010 or 2010-03.
    end
        The last year or month.
    box
        WEST EAST SOUTH NORTH, in degrees. It may cross the date line.
    region
        One of the product's named regions, such as Atlantic.
    variables
        Monthly maps to keep, as fco2,co2_flux.
    layout
        gcb is the Global Carbon Budget's submission layout.
    """
    from oceancarbon.readers.writers import check_output
    from oceancarbon.store.products import open_product
    from oceancarbon.surface import export as exporting

    if output.suffix != ".nc":
        raise InputError(f"{output}: export writes NetCDF; end the name in .nc")
    check_output(output, store)
    if layout == "gcb" and (box or region or variables):
        raise InputError(
            "The gcb layout is global and has fixed variables; leave out --box, --region and --variables."
        )
    dataset = exporting.in_period(open_product(store, product, version), start, end)
    if variables:
        dataset = exporting.with_variables(dataset, [name.strip().lower() for name in variables.split(",")])
    if region:
        dataset = exporting.in_region(dataset, region)
    if box:
        dataset = exporting.in_box(dataset, box)
    exporting.write_netcdf(exporting.budget_layout(dataset) if layout == "gcb" else dataset, output)
    print(f"Wrote {dataset.sizes['time']} months to {output}")
