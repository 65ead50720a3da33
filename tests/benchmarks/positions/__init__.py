"""The missing-position experiment: python -m tests.benchmarks.positions --help"""
