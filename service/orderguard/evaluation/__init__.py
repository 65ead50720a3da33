"""Scores models on a user's table and on order pairs, and compares them. It needs no torch."""
