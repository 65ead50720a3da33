"""A LoRA folder as a checkpoint: its base model's files stand in for those that it lacks."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from orderguard.errors import ModelError
from orderguard.runtime.base_models import adapter_base
from orderguard.runtime.config import ADAPTER
from orderguard.runtime.files import Files
from orderguard.runtime.vocabularies import SETTINGS

HEADS = {
    "SEQ_CLS": "ForSequenceClassification",
    "TOKEN_CLS": "ForTokenClassification",
    "FEATURE_EXTRACTION": "Model",
}
OUTPUT_LAYER = re.compile(r"\b(classifier(\.out_proj)?|score|classification_head\.out_proj)\.weight$")
POOLING = "1_Pooling/config.json"
PIPELINE = re.compile(r"modules\.json|(config_)?sentence_|\d+_")
SMALL_FILES = ["*.json", "*.txt", "*.model", "*.spm", "*.jinja", "[1-9]*/*"]


class Adapter:
    def __init__(self, folder: Path) -> None:
        import peft  # It takes seconds to load, and few checkpoints need it.

        self._folder, self.base = folder, adapter_base(Files(folder))
        self._config = peft.PeftConfig.from_pretrained(str(folder))
        if self._config.peft_type != peft.PeftType.LORA:
            kind = Files(folder).json(ADAPTER)["peft_type"]
            raise ModelError(f"{folder / ADAPTER} has the peft_type {kind}, and only LORA can be merged")
        self._weights = peft.load_peft_weights(str(folder), device="cpu")
        has_tokenizer = any((folder / name).is_file() for name in (SETTINGS, "tokenizer.json"))
        self.tokenizer_folder = folder if has_tokenizer else self.base
        self.is_for_causal_lm = self._config.task_type == "CAUSAL_LM"

    def files(self) -> Files:
        """The folder as it would be after merging, but for the weights."""
        inherited = {
            name: path.read_bytes()
            for pattern in SMALL_FILES
            for path in self.base.glob(pattern)
            if path.is_file()
            and not (self._folder / (name := path.relative_to(self.base).as_posix())).exists()
        }
        if self._config.task_type in ("SEQ_CLS", "TOKEN_CLS") and POOLING in inherited:
            # The adapter's head takes the place of an embedder's modules.
            inherited = {name: content for name, content in inherited.items() if not PIPELINE.match(name)}
        files = Files(self._folder, {**inherited, ADAPTER: None})
        files.stand_ins["config.json"] = json.dumps(self._with_head(files.json("config.json"))).encode()
        return files

    def _with_head(self, config: dict[str, Any]) -> dict[str, Any]:
        """The base model's config.json may name no head, or one with other labels."""
        saved_from = (self._config.auto_mapping or {}).get("base_model_class")
        if head := HEADS.get(self._config.task_type or "", saved_from):
            config["architectures"] = [head]
        counts = [len(tensor) for name, tensor in self._weights.items() if OUTPUT_LAYER.search(name)]
        if counts and counts[0] != len(config.get("id2label") or ()):
            config["id2label"] = {index: f"LABEL_{index}" for index in range(counts[0])}
            config.pop("label2id", None)
            config.pop("num_labels", None)
        return config

    def lacking(self, names: Collection[str]) -> list[str]:
        """Those of the model's weights that the adapter does not hold whole."""
        return [name for name in names if f"base_model.model.{name}" not in self._weights]

    def merge(self, model: Any) -> Any:
        import peft

        adapted = peft.get_peft_model(model, self._config)
        loading = adapted.load_adapter(str(self._folder), "default", torch_device="cpu")
        if strays := [*loading.unexpected_keys, *loading.missing_keys]:
            raise ModelError(
                f"the adapter in {self._folder} does not fit {self.base}: only one has {strays[0]}"
            )
        return adapted.merge_and_unload()
