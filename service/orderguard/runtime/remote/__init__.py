"""Models that another server runs: a client, the protocols that it speaks, and the model behind a URL."""

from orderguard.runtime.remote.client import RefusedError, RequestLimitError, ServerError, is_url
from orderguard.runtime.remote.model import RemoteModel
from orderguard.runtime.remote.protocols import Input

__all__ = ["Input", "RefusedError", "RemoteModel", "RequestLimitError", "ServerError", "is_url"]
