"""`orderguard serve`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from orderguard.cli import options
from orderguard.logs import configure_logs
from orderguard.serving.service import Service
from orderguard.settings import load_settings

DEFAULT_MODELS = ["en-es", "direction"]


@options.with_settings(*options.FLAGS)
def serve(
    models: Annotated[
        list[str] | None, typer.Argument(metavar="[[NAME=]MODEL]...", help=options.MODEL_HELP)
    ] = None,
    config: Annotated[Path | None, typer.Option(help="A TOML file of settings.")] = None,
    **flags: Any,
) -> None:
    """Serve models over HTTP, audited at start-up and on a timer."""
    # FastAPI takes a while to import, and no other command needs it.
    from orderguard.api.server import Server

    settings = load_settings(models or [], config=config, **flags)
    if not settings.models:
        settings = load_settings(DEFAULT_MODELS, config=config, **flags)
    configure_logs(settings.log_format)
    Server(Service(settings)).serve_until_stopped()
