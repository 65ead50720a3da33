"""HTTP only: each protocol is a thin adapter over the Service."""
