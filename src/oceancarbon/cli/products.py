"""The commands that look at published products, and look after them."""

import json as json_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from oceancarbon.cli.options import DEFAULT_STORE, StoreOption
from oceancarbon.errors import InputError

if TYPE_CHECKING:
    from oceancarbon.store.pruning import Unit

MAX_FOREIGN_SHOWN = 10


def versions(
    product: str, *, store: StoreOption = DEFAULT_STORE, json: bool = False, withdrawn: bool = False
) -> None:
    """List the published versions of a product, newest first.

    Parameters
    ----------
    product
        Its name, such as surface.
    json
        Print a JSON list.
    withdrawn
        Also list those that a rollback has set aside.
    """
    from oceancarbon.store import products

    entries = products.versions(store, product, withdrawn)
    if json:
        print(json_module.dumps(entries, indent=1))
    else:
        lines = [
            f"{entry['version']}  {entry['status']:9}  {entry['summary']}\n  {entry['url']}"
            for entry in entries
        ]
        print("\n".join(lines) or f"{store} holds no published version of {product}.")


def rollback(product: str, to: str | None = None, *, store: StoreOption = DEFAULT_STORE) -> None:
    """Make an earlier version current again. Nothing is deleted.

    Parameters
    ----------
    product
        Its name, such as surface.
    to
        The version to make current, which may be a withdrawn one. Without it, the one before the current.
    """
    from oceancarbon.store import products
    from oceancarbon.store.location import Store

    before, after = products.rollback(Store.at(store), product, to)
    print(f"The current version of {product} is {after['version']}: {after['summary']}")
    if before != after:
        print(f"To undo this, roll back with --to {before['version']}")


def prune(
    product: str | None = None, *, store: StoreOption = DEFAULT_STORE, keep: int = 3, yes: bool = False
) -> None:
    """Show the old versions, and the work that no other version needs. With --yes, delete them.

    Parameters
    ----------
    product
        The product whose old versions go. Without it, every product.
    keep
        How many versions of a product stay, counting the current one.
    yes
        Delete.
    """
    from oceancarbon.store import leases, pruning
    from oceancarbon.store.location import Store

    found = pruning.prune(Store.at(store), product, keep, delete=yes)
    going = [unit for unit in found.units if unit.files or unit.published]
    groups: dict[str, list[Unit]] = {}
    for unit in going:
        if unit.folder.startswith("products/"):
            groups[unit.folder + ("" if unit.published else " (not published)")] = [unit]
        else:
            groups.setdefault(f"{unit.folder.rpartition('/')[0]}/ (unused)", []).append(unit)
    for name, units in groups.items():
        print(f"{name}: {_amount(units)}")
    if foreign := [path for unit in found.units for path in unit.foreign]:
        print(f"Leaving {len(foreign):,} files that oceancarbon has no record of writing:")
        print(*(f"  {path}" for path in foreign[:MAX_FOREIGN_SHOWN]), sep="\n")
    for holder in found.running:
        spared = f"the versions of {holder.product} and " if holder.product else ""
        print(
            f"A job is running, so {spared}all inputs, pieces and models stay. If it was killed, its lease lapses "
            f"in {leases.LAPSE_SECONDS - holder.silent_seconds:.0f} s."
        )
    if not going:
        print("Nothing to delete.")
    else:
        print(f"Deleted {_amount(going)}." if yes else f"Would delete {_amount(going)}; add --yes to do so.")


def _amount(units: "list[Unit]") -> str:
    sizes = [size for unit in units for size in unit.files.values()]
    return f"{len(sizes):,} files, {sum(sizes) / 1e6:,.1f} MB"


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
        As `oceancarbon versions` lists it. Without it, the current one.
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
    from oceancarbon.surface import export as exporting

    if output.suffix != ".nc":
        raise InputError(f"{output}: export writes NetCDF; end the name in .nc")
    check_output(output, store)
    if layout == "gcb" and (box or region or variables):
        raise InputError(
            "The gcb layout is global and has fixed variables; leave out --box, --region and --variables."
        )
    dataset = exporting.in_period(exporting.open_for_export(store, product, version), start, end)
    if variables:
        dataset = exporting.with_variables(dataset, [name.strip().lower() for name in variables.split(",")])
    if region:
        dataset = exporting.in_region(dataset, region)
    if box:
        dataset = exporting.in_box(dataset, box)
    exporting.write_netcdf(exporting.budget_layout(dataset) if layout == "gcb" else dataset, output)
    print(f"Wrote {dataset.sizes['time']} months to {output}")
