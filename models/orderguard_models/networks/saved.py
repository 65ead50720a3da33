"""A checkpoint folder of ours. A stored format: a change needs a new version."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import safetensors.torch
import torch
from safetensors import SafetensorError

from orderguard.errors import ModelError, first_line
from orderguard.runtime.files import Files
from orderguard.runtime.manifest import PROBES
from orderguard.runtime.profile import Direction, Generation, Profile, Record
from orderguard_models.networks.blocks import Shape
from orderguard_models.networks.transformers import END, PAD, START, Classifier, Translator

FORMAT_VERSION = 1
CONFIG = "network.json"
WEIGHTS = "weights.safetensors"
TOKENIZER = "tokenizer.json"

TrainedTask = Literal["classification", "translation"]


class Config(Record):
    format_version: int = FORMAT_VERSION
    task: TrainedTask
    shape: Shape
    labels: tuple[str, ...] = ()
    directions: tuple[Direction, ...] = ()
    beam_size: int = 1

    def network(self) -> Translator | Classifier:
        return Classifier(self.shape, len(self.labels)) if self.labels else Translator(self.shape)

    @property
    def profile(self) -> Profile:
        length = self.shape.max_length
        generation = Generation(
            start_id=START, end_id=END, max_tokens=length, banned=((PAD,), (START,)), beam_size=self.beam_size
        )
        return Profile(
            task=self.task,
            max_length=length,
            pad_id=PAD,
            labels=self.labels,
            directions=self.directions,
            generation=None if self.labels else generation,
        )


@dataclass(frozen=True)
class Saved:
    config: Config
    network: Translator | Classifier
    tokenizer: bytes
    probes: bytes | None

    def write(self, folder: Path) -> None:
        """Writes the checkpoint. Float16 halves the file, and is finer than the int8 that is served."""
        (folder / CONFIG).unlink(missing_ok=True)  # it comes last, so half a checkpoint is never read
        state = self.network.state_dict()
        weights = {name: weight.to("cpu", torch.float16) for name, weight in state.items()}
        (folder / WEIGHTS).write_bytes(safetensors.torch.save(weights))
        (folder / TOKENIZER).write_bytes(self.tokenizer)
        if self.probes:
            (folder / PROBES).write_bytes(self.probes)
        else:
            (folder / PROBES).unlink(missing_ok=True)
        (folder / CONFIG).write_text(self.config.model_dump_json(indent=2) + "\n", encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> Self:
        files = Files(folder)
        config = files.record(CONFIG, Config, [FORMAT_VERSION])
        network = config.network().eval()
        try:
            network.load_state_dict(safetensors.torch.load(files.read(WEIGHTS)))
        except SafetensorError as error:
            raise ModelError(f"{folder / WEIGHTS} is damaged: {first_line(error)}") from error
        except RuntimeError as error:
            reason = str(error).splitlines()[-1].strip()[:200]
            raise ModelError(f"{folder / WEIGHTS} does not fit {CONFIG}: {reason}") from error
        return cls(config, network, files.read(TOKENIZER), files.read(PROBES) if PROBES in files else None)
