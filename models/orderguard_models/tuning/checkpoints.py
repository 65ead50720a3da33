"""Opens the transformers checkpoint that a run starts from, and writes the one that it ends with."""

import json
import re
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import transformers

from orderguard.errors import InvalidInputError, ModelError, first_line
from orderguard.inference.pipeline import is_classifier
from orderguard.inference.templates import TemplateTokenizer
from orderguard.runtime.config import ADAPTER, Config
from orderguard.runtime.files import Files
from orderguard.runtime.manifest import MANIFEST
from orderguard.runtime.tokenizer import load_tokenizer
from orderguard.runtime.vocabularies import SETTINGS
from orderguard_models.networks.saved import CONFIG
from orderguard_models.readers import Checkpoint, read_checkpoint
from orderguard_models.readers.adapters import PIPELINE, Adapter

TOKENIZER = re.compile(r"tokenizer|(special|added)_tokens|vocab\.|merges\.|bpe\.|chat_template|[^/]*\.model$")


class Base:
    """The checkpoint to start from. One with no classification head gets a new one, for `labels()`."""

    def __init__(self, folder: Path, labels: Callable[[], Sequence[str]]) -> None:
        if (folder / CONFIG).is_file() or (folder / MANIFEST).is_file():
            what = "was trained from scratch" if (folder / CONFIG).is_file() else "is a built folder"
            raise InvalidInputError(f"--from takes a transformers checkpoint, and {folder} {what}")
        self.folder = folder
        files = Adapter(folder).files() if (folder / ADAPTER).is_file() else Files(folder)
        config = Config(files)
        self.has_head = is_classifier(config) or (not config.head and "id2label" in config.values)
        self._files = {name: files.read(name) for name in _companions(files)}
        with tempfile.TemporaryDirectory() as scratch:
            if not self.has_head:
                self._files = {name: each for name, each in self._files.items() if not PIPELINE.match(name)}
                self._write(_with_new_head(folder, labels()), Path(scratch))
            self.checkpoint: Checkpoint = read_checkpoint(folder if self.has_head else Path(scratch))
        self.profile = self.checkpoint.profile
        self.model: Any = self.checkpoint.module
        with tempfile.TemporaryDirectory() as empty:
            plain = load_tokenizer(Files(Path(empty), dict(self.checkpoint.tokenizer_files)))
        self.tokenizer = TemplateTokenizer(plain, self.profile.template())
        self.has_segments = self.checkpoint.tokenize("a", "b", 16).segments is not None

    @property
    def scores_with_modules(self) -> bool:
        """Whether it is a CrossEncoder whose head is in sentence-transformers' files, and so not tuned."""
        return hasattr(self.model, "scoring_head")

    def save(self, folder: Path) -> None:
        model = self.model
        if self.scores_with_modules:  # Reading it replaced its output layer.
            model = type(model).from_pretrained(self.folder, dtype=model.dtype)
            model.base_model.load_state_dict(self.model.base_model.state_dict(), strict=False)
        self._write(model, folder)
        if self.has_segments:  # An old checkpoint may have had them by a default that has since changed.
            names = {"model_input_names": ["input_ids", "token_type_ids", "attention_mask"]}
            (folder / SETTINGS).write_text(json.dumps(Files(folder).json(SETTINGS) | names), encoding="utf-8")

    def _write(self, model: Any, folder: Path) -> None:
        for path in folder.iterdir():  # A discarded run may have started from another checkpoint.
            if TOKENIZER.match(path.name) or PIPELINE.match(path.name):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        model.save_pretrained(folder)
        for name, content in self._files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content)


def _companions(files: Files) -> list[str]:
    """The names of the tokenizer's files, and of sentence-transformers'."""
    paths = [*files.folder.glob("*"), *files.folder.glob("[1-9]*/*")]
    names = {path.relative_to(files.folder).as_posix() for path in paths if path.is_file()}
    return [name for name in names | set(files.stand_ins) if TOKENIZER.match(name) or PIPELINE.match(name)]


def _with_new_head(folder: Path, labels: Sequence[str]) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if (folder / ADAPTER).is_file():
        raise InvalidInputError(
            f"the adapter in {folder} is not a classifier's: merge it into its base first"
        )
    try:
        model, loading = transformers.AutoModelForSequenceClassification.from_pretrained(
            folder,
            id2label=dict(enumerate(labels)),
            label2id={label: index for index, label in enumerate(labels)},
            dtype="float32",
            trust_remote_code=False,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
    except Exception as error:  # transformers passes on the errors of every format that it reads.
        raise ModelError(f"cannot make a classifier of {folder}: {first_line(error)}") from error
    random = [*loading["missing_keys"], *(name for name, *_ in loading["mismatched_keys"])]
    body = f"{model.base_model_prefix}."
    if lacking := sorted(name for name in random if name.startswith(body) and ".pooler." not in name):
        raise ModelError(f"{folder} is not a trained model: it lacks weights such as {lacking[0]}")
    return model
