"""Run the named benchmarks, by default all, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

HELPERS = {"__init__", "__main__", "faults_reader", "measure", "plain_osse", "plain_surface"}
names = sys.argv[1:] or sorted({file.stem for file in Path(__file__).parent.glob("*.py")} - HELPERS)
failed = []
for name in names:
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode:
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
