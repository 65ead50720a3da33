"""Writes ONNX graphs from a Spec. Nothing here knows a model's family."""
