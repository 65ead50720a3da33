"""The missing-position experiment: python -m benchmarks.positions --help"""
