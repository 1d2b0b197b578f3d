"""Measurements. Run each as `python -m benchmarks.NAME --help`; docs/measurements.md has the results."""

import sys
from pathlib import Path

# For the tests' helpers. They cannot be imported as `tests.NAME`, since one of the clients installs such a package.
sys.path.append(str(Path(__file__).parents[1] / "tests"))
