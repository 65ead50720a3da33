"""Engines for the graphs that `orderguard export` writes."""
