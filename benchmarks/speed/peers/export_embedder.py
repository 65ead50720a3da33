"""A checkpoint for each back end of sentence-transformers: `python export_embedder.py CHECKPOINT OUT`."""

import sys
from pathlib import Path

from sentence_transformers import (
    SentenceTransformer,
    export_dynamic_quantized_onnx_model,
    export_optimized_onnx_model,
)

checkpoint, out = sys.argv[1:]
for backend in ("torch", "openvino", "onnx"):
    model = SentenceTransformer(checkpoint, device="cpu", backend=backend)
    model.save_pretrained(out)
export_optimized_onnx_model(model, "O3", out)
target = "avx512_vnni" if "vnni" in Path("/proc/cpuinfo").read_text() else "avx2"
export_dynamic_quantized_onnx_model(model, target, out, file_suffix="int8")
