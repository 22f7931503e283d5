"""Measurements, each beside its target. Run `python -m benchmarks NAME`."""
