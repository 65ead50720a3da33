"""Finds the model that a folder says it was made from."""

import re
from pathlib import Path

import yaml

from orderguard.decoding import decode
from orderguard.errors import ModelError
from orderguard.runtime.config import ADAPTER
from orderguard.runtime.files import Files
from orderguard.runtime.hub import HUB_ID, PIPELINES, WEIGHTS, download

WEIGHT_FILES = [pattern for kind in WEIGHTS[:2] for pattern in kind]


def adapter_base(files: Files) -> Path:
    """The checkpoint that the folder's adapter changes: the one beside it, or else the one that it names."""
    if any(any(files.folder.glob(pattern)) for pattern in WEIGHT_FILES):
        return files.folder
    adapter = files.json(ADAPTER)
    if not (name := adapter.get("base_model_name_or_path")):
        raise ModelError(f"{files.folder / ADAPTER} names no base_model_name_or_path")
    try:
        return _locate(str(name), files.folder, WEIGHTS[:2], adapter.get("revision"))
    except ModelError as error:
        raise ModelError(
            f"cannot find the base_model_name_or_path of {files.folder / ADAPTER}: {error}"
        ) from error


def pipeline_base(files: Files) -> Files:
    """The sentence-transformers files of the model that the card names, or else config.json."""
    if not (name := _card_base(files) or files.json("config.json").get("_name_or_path")):
        raise ModelError("it names no base model")
    base = Files(_locate(str(name), files.folder, PIPELINES))
    if "modules.json" not in base:
        raise ModelError(f"{name} has no modules.json")
    return base


def _card_base(files: Files) -> str | None:
    """The `base_model` in the README's metadata, unless it is a merge of several."""
    # Not through `files`, since editing a README must not change the model's digest.
    card = files.folder / "README.md"
    text = decode(card.read_bytes()) if card.is_file() else ""
    try:
        metadata = (block := re.match(r"\s*---\s*\n(.*?)\n---", text, re.DOTALL)) and yaml.safe_load(block[1])
    except yaml.YAMLError as error:
        raise ModelError(f"the metadata in {card} is not valid YAML") from error
    named = metadata.get("base_model") if isinstance(metadata, dict) else None
    return (
        named[0] if isinstance(named, list) and len(named) == 1 else named if isinstance(named, str) else None
    )


def _locate(name: str, beside: Path, kinds: list[list[str]], revision: str | None = None) -> Path:
    for folder in (beside / name, beside.parent / name, Path(name)):
        if folder.is_dir():
            return folder
    if not HUB_ID.fullmatch(name):
        raise ModelError(f"there is no folder at {name}")
    return download(f"{name}@{revision}" if revision else name, kinds)
