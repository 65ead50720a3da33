"""Turns a Checkpoint into a built folder that has been compared with it."""

from orderguard_models.export.exporting import Exported, export

__all__ = ["Exported", "export"]
