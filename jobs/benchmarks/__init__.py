"""Benchmarks: `python -m jobs.benchmarks.NAME` from the checkout. See docs/benchmarks.md."""
