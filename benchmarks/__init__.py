"""Benchmarks. Each measures its figure beside its baseline in one run, on loopback, and ends by itself."""
