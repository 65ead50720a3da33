"""Downloads a checkpoint. The hub's client reads HF_TOKEN, HF_ENDPOINT and HF_HUB_OFFLINE itself."""

import logging
import re
import threading
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

import huggingface_hub
from huggingface_hub.constants import HF_HUB_ETAG_TIMEOUT, HF_HUB_OFFLINE
from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError, RevisionNotFoundError

from orderguard.errors import ModelError, first_line

log = logging.getLogger(__name__)

HUB_ID = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*(@[\w./-]+)?")
# In order of preference: only the first kind that the repository has is fetched.
WEIGHTS = [
    ["model.safetensors", "model-*.safetensors"],
    ["pytorch_model*.bin"],
    ["adapter_model.*"],
]
TOKENIZERS = [["tokenizer.json", "vocab.txt", "vocab.json", "*.model"]]
PIPELINES = [["modules.json"]]
GRAPHS = [["model"], ["decoder_model_merged"], ["decoder_model", "decoder_with_past_model"]]
VARIANTS = {"int8": ["_quantized", "_int8", ""], "fp16": ["_fp16", ""]}
SMALL_FILES = ["*.json", "*.txt", "*.model", "*.spm"]
OPTIONAL_FILES = [
    "README.md",
    "chat_template.jinja",
    "[1-9]*/model.safetensors",
    "[1-9]*/pytorch_model.bin",
    "adapter_model.*",
]
"""A cached copy is used without these. A model that needs one says so."""
WAIT_SECONDS = max(60, HF_HUB_ETAG_TIMEOUT)
WAIT_SECONDS_IF_CACHED = 5


def weights_for(precision: str) -> list[list[str]]:
    """A checkpoint's weights, or else one variant of an ONNX export, since a repository may hold dozens."""
    graphs = [
        [f"{folder}{role}{variant}.onnx*" for role in roles for folder in ("", "onnx/")]
        for variant in VARIANTS.get(precision, ["", "_quantized"])
        for roles in GRAPHS
    ]
    return [*WEIGHTS, *graphs, ["*.onnx*", "onnx/*.onnx*"]]


def download(model_id: str, kinds: list[list[str]] = WEIGHTS) -> Path:
    """The local folder of `owner/name` or `owner/name@revision`. Its name is the commit's hash.

    If the hub fails or hangs, this is the copy that was downloaded before.
    """
    repository, _, revision = model_id.partition("@")
    revision = revision or "main"
    cached = _cached(repository, revision, kinds)
    if cached and HF_HUB_OFFLINE:
        return cached
    try:
        commit = _find_commit(repository, revision, WAIT_SECONDS_IF_CACHED if cached else WAIT_SECONDS)
        folder = next(filter(None, (_snapshot(repository, commit, weights) for weights in kinds)), None)
    except Exception as error:  # Transport errors come from whichever HTTP client the hub uses.
        if not cached:
            raise ModelError(_explain(error, model_id)) from error
        log.warning("using the cached copy of %s, since the hub failed: %s", model_id, first_line(error))
        return cached
    if not folder:
        wanted = kinds[0][0] if len(kinds) == 1 else "model.safetensors, pytorch_model.bin or .onnx file"
        raise ModelError(f"{model_id} has no {wanted}")
    if folder != cached and revision != commit:
        _record(folder, revision)
    return folder


def _snapshot(repository: str, revision: str, weights: list[str], *, local: bool = False) -> Path | None:
    """The folder with the small files and this kind of weights, or None if there are no such weights."""
    # An encoder comes with any decoder, so it does not show which kind the repository has.
    encoders = [re.sub("decoder_model(_merged)?", "encoder_model", pattern) for pattern in weights]
    folder = Path(
        huggingface_hub.snapshot_download(
            repository,
            revision=revision,
            allow_patterns=SMALL_FILES + weights + encoders + ([] if local else OPTIONAL_FILES),
            # Numbered folders hold sentence-transformers' modules.
            ignore_patterns=[f"[!0-9]*/{pattern}" for pattern in SMALL_FILES],
            local_files_only=local,
        )
    )
    return folder if any(any(folder.glob(pattern)) for pattern in weights) else None


def _cached(repository: str, revision: str, kinds: list[list[str]]) -> Path | None:
    for weights in kinds:
        with suppress(OSError, ValueError):
            if folder := _snapshot(repository, revision, weights, local=True):
                return folder
    return None


def _find_commit(repository: str, revision: str, seconds: float) -> str:
    """The revision's commit, with its list of files cached. The client would wait for both for ever."""
    found: Future[str] = Future()

    def ask() -> None:
        try:
            commit = huggingface_hub.HfApi().model_info(repository, revision=revision).sha or revision
            huggingface_hub.snapshot_download(repository, revision=commit, allow_patterns=["config.json"])
            found.set_result(commit)
        except Exception as error:
            found.set_exception(error)

    thread = threading.Thread(target=ask, name="hub", daemon=True)
    thread.start()
    thread.join(seconds)
    if not found.done():
        raise TimeoutError(f"no answer within {seconds:g} s")
    return found.result()


def _record(folder: Path, revision: str) -> None:
    """Points the cache's revision at a whole snapshot. The client would do so before downloading it."""
    reference = folder.parents[1] / "refs" / revision
    with suppress(OSError):
        reference.parent.mkdir(parents=True, exist_ok=True)
        reference.write_text(folder.name)


def _explain(error: Exception, model_id: str) -> str:
    repository, _, revision = model_id.partition("@")
    if isinstance(error, GatedRepoError):
        return f"{repository} is gated: accept its terms and set HF_TOKEN"
    if isinstance(error, RepositoryNotFoundError):
        return f"{model_id} is neither a folder nor a model on the hub (a private one needs HF_TOKEN)"
    if isinstance(error, RevisionNotFoundError):
        return f"{repository} has no revision {revision}"
    return f"{model_id} is not a folder, and downloading it failed: {first_line(error)}"
