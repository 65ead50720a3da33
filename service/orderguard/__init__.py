"""Serves translation and classification Transformers, and proves that they still read word order."""
