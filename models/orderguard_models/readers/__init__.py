"""Turns a checkpoint into a Spec. A new model family is one new reader."""

from pathlib import Path

from orderguard_models.checkpoint import Checkpoint


def read_checkpoint(folder: Path) -> Checkpoint:
    # Imported here because transformers takes seconds to load, and our own networks do not need it.
    if (folder / "network.json").is_file():
        from orderguard_models.readers import own

        return own.read(folder)
    from orderguard_models.readers import huggingface

    return huggingface.read(folder)
