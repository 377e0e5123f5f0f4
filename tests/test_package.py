import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_wheel_would_hold_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    library = [
        ".".join(file.parent.relative_to(ROOT / "src").parts) for file in ROOT.glob("src/**/__init__.py")
    ]
    assert sorted(listed) == sorted(
        [*library, "oceancarbon.catalogs", "oceancarbon.flows", "oceancarbon.tasks"]
    )


def test_the_command_line_loads_no_heavy_library_until_a_command_runs():
    code = "import sys, oceancarbon.cli; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "cyclopts" in loaded
    assert not {"prefect", "ray", "xarray", "pandas", "numba"} & set(loaded)
