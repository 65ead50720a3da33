"""Proves that a model reads word order: one file for each check, and the report that they make."""
