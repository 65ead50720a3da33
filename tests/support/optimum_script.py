"""Runs in Optimum's own environment: `python optimum_script.py OUT CHECKPOINT...`."""

import json
import sys
from pathlib import Path

from optimum.exporters.onnx import main_export

if __name__ == "__main__":
    out, *checkpoints = map(Path, sys.argv[1:])
    for checkpoint in checkpoints:
        translates = json.loads((checkpoint / "config.json").read_text()).get("is_encoder_decoder")
        task = "text2text-generation-with-past" if translates else "text-classification"
        main_export(str(checkpoint), out / checkpoint.name, task=task, do_validation=False)
