"""Measurements. Run each as `python -m benchmarks.NAME --help`; docs/measurements.md has the results."""
