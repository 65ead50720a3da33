"""A checkpoint as a model that lasts only while another is compared with it."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from orderguard.inference.loading import open_model
from orderguard.runtime.devices import Device
from orderguard.runtime.model import Model
from orderguard.types import PrecisionChoice
from orderguard_models.export.exporting import export
from orderguard_models.readers import Checkpoint


@contextmanager
def temporary_model(
    checkpoint: Checkpoint, name: str, precision: PrecisionChoice, device: Device, max_length: int
) -> Iterator[Model]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch, "model")
        export(checkpoint, folder, precision=precision, device=device, max_length=max_length)
        yield open_model(folder, name=name, device=device)
