"""The configuration files of a Hugging Face checkpoint or ONNX export: the parts that every task reads."""

from typing import Any

from orderguard.errors import ModelError
from orderguard.runtime.files import Files
from orderguard.runtime.profile import Profile
from orderguard.settings import PoolingMode

ADAPTER = "adapter_config.json"
UNSTATED_LENGTH = 512
LENGTH_KEYS = ("max_position_embeddings", "n_positions", "max_seq_len")
TEXT_KEYS = ("pad_token_id", *LENGTH_KEYS)
# These number their positions from the pad id plus one, which leaves fewer than the config says.
OFFSET_BY_PAD_ID = {
    *("roberta", "roberta-prelayernorm", "xlm-roberta", "xlm-roberta-xl", "camembert", "data2vec-text"),
    *("esm", "ibert", "layoutlmv3", "lilt", "longformer", "luke", "markuplm", "mpnet", "xmod"),
}


class Config:
    def __init__(self, files: Files, pooling: PoolingMode | None = None) -> None:
        if ADAPTER in files:
            raise ModelError(
                f"{files.folder} holds a LoRA or other PEFT adapter, which its ONNX graph may lack: "
                f"merge it with `orderguard export`, or remove {ADAPTER} if the graph has it"
            )
        if "config.json" not in files:
            raise ModelError(f"{files.folder} has no config.json")
        self.files = files
        self.values, self.tokenizer = files.json("config.json"), files.json("tokenizer_config.json")
        if isinstance(text := self.values.get("text_config"), dict):  # A model that also reads images.
            self.values |= {key: text[key] for key in TEXT_KEYS if text.get(key) is not None}
        for key, kind in (("id2label", dict), ("num_labels", int), ("pad_token_id", int)):
            if not isinstance(self.values.get(key), kind | None):
                raise ModelError(f"cannot use {files.folder / 'config.json'}: {key} is no {kind.__name__}")
        self.family = str(self.values.get("model_type", ""))
        heads = self.values.get("architectures")
        self.head = str(heads[0]) if heads and isinstance(heads, list) else ""
        """The class that the model was saved from, such as BertForSequenceClassification."""
        self.pad_id = self.values.get("pad_token_id") or 0
        self.label_count = len(self.values.get("id2label") or ()) or self.values.get("num_labels", 2)
        self.pooling = pooling
        """The user's setting, which overrules the checkpoint."""
        self.graph_pools = False
        """Whether a foreign graph gives one vector for a text by itself."""

    @property
    def is_language_model(self) -> bool:
        return self.head.endswith(("ForCausalLM", "ForMaskedLM", "LMHeadModel", "ForPreTraining"))

    @property
    def first_position(self) -> int:
        return self.pad_id + 1 if self.family in OFFSET_BY_PAD_ID else 0

    @property
    def positions(self) -> int:
        """How many tokens the network has positions for."""
        stated = (int(self.values.get(key) or 0) for key in LENGTH_KEYS)  # XLNet says -1.
        return next((count for count in stated if count > 0), UNSTATED_LENGTH) - self.first_position

    @property
    def labels(self) -> tuple[str, ...]:
        names = self.values.get("id2label") or {index: f"LABEL_{index}" for index in range(self.label_count)}
        labels = tuple(str(names[index]) for index in sorted(names, key=int))
        if len(set(labels)) < len(labels):
            raise ValueError("id2label gives two classes one name")
        return labels

    def profile(self, *, max_length: int | None = None, **fields: Any) -> Profile:
        """A Profile with a task's own fields. `max_length` replaces the tokenizer's limit."""
        limit = max_length or self.tokenizer.get("model_max_length") or self.positions
        return Profile(max_length=int(min(self.positions, limit)), pad_id=self.pad_id, **fields)
