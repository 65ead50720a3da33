"""Downloads a checkpoint. The hub's client reads HF_TOKEN, HF_ENDPOINT and HF_HUB_OFFLINE itself."""

import re
from pathlib import Path

import huggingface_hub
from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError, RevisionNotFoundError

from orderguard.errors import ModelError, first_line

HUB_ID = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*(@[\w./-]+)?")
# In order of preference: only the first kind that the repository has is fetched.
WEIGHTS = [
    ["model.safetensors", "model-*.safetensors"],
    ["pytorch_model*.bin"],
]
SMALL_FILES = ["*.json", "*.txt", "*.model", "*.spm"]


def download(model_id: str) -> Path:
    """The local folder of `owner/name` or `owner/name@revision`. Its name is the commit's hash."""
    repository, _, revision = model_id.partition("@")
    for patterns in WEIGHTS:
        try:
            folder = Path(
                huggingface_hub.snapshot_download(
                    repository,
                    revision=revision or None,
                    allow_patterns=SMALL_FILES + patterns,
                    ignore_patterns=["[!0-9]*/*"],  # Numbered folders hold sentence-transformers' modules.
                )
            )
        except GatedRepoError as error:
            raise ModelError(f"{repository} is gated: accept its terms and set HF_TOKEN") from error
        except RepositoryNotFoundError as error:
            raise ModelError(
                f"{model_id} is neither a folder nor a model on the hub (a private one needs HF_TOKEN)"
            ) from error
        except RevisionNotFoundError as error:
            raise ModelError(f"{repository} has no revision {revision}") from error
        except Exception as error:  # Transport errors come from whichever HTTP client the hub uses.
            raise ModelError(
                f"{model_id} is not a folder, and downloading it failed: {first_line(error)}"
            ) from error
        if any(any(folder.glob(pattern)) for pattern in patterns):
            return folder
    raise ModelError(f"{model_id} has no model.safetensors or pytorch_model.bin")
