"""Rebuilds the bundled models from their weights: python -m orderguard_models.training.bundled FOLDER"""

from pathlib import Path

import typer

from orderguard_models.export import export
from orderguard_models.networks.saved import CONFIG
from orderguard_models.readers import read_checkpoint


def rebuild(folder: Path) -> None:
    """Writes NAME/built, in int8, from each NAME/checkpoint. No audit: one of them is meant to fail it."""
    checkpoints = sorted(config.parent for config in folder.glob(f"*/checkpoint/{CONFIG}"))
    if not checkpoints:
        raise typer.BadParameter(f"{folder} holds no NAME/checkpoint folder")
    for checkpoint in checkpoints:
        built = checkpoint.with_name("built")
        typer.echo(f"{built}: {export(read_checkpoint(checkpoint), built, precision='int8').reason}")


if __name__ == "__main__":
    typer.run(rebuild)
