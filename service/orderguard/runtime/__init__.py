"""Opens model folders and runs their graphs."""

import os

# ONNX Runtime reads this when it is imported. A server should talk to its callers alone.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
