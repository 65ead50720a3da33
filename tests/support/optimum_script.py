"""Runs in Optimum's own environment: `python optimum_script.py OUT CHECKPOINT...`."""

import json
import shutil
import sys
from pathlib import Path

from optimum.exporters.onnx import main_export

TASKS = {
    "ForSequenceClassification": "text-classification",
    "ForTokenClassification": "token-classification",
    "ForConditionalGeneration": "text2text-generation-with-past",
    "MTModel": "text2text-generation-with-past",
    "Model": "feature-extraction",
}

if __name__ == "__main__":
    out, *checkpoints = map(Path, sys.argv[1:])
    for checkpoint in checkpoints:
        head = json.loads((checkpoint / "config.json").read_text())["architectures"][0]
        task = next(task for ending, task in TASKS.items() if head.endswith(ending))
        folder = out / checkpoint.name
        main_export(str(checkpoint), folder, task=task, library_name="transformers", do_validation=False)
        if (checkpoint / "modules.json").exists():  # As in a repository that holds both.
            shutil.copy(checkpoint / "modules.json", folder)
            shutil.copytree(checkpoint / "1_Pooling", folder / "1_Pooling")
        if not (folder / "tokenizer_config.json").exists():  # Its transformers cannot read every newer one.
            for path in checkpoint.glob("tokenizer*.json"):
                shutil.copy(path, folder)
