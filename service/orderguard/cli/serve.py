"""`orderguard serve`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from orderguard.cli import options
from orderguard.errors import InvalidInputError
from orderguard.logs import configure_logs, logs_in_background
from orderguard.serving.service import Service
from orderguard.settings import Settings, load_settings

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
    arguments = (models or []) if settings.models else DEFAULT_MODELS

    def read_again() -> Settings:
        if not (again := load_settings(arguments, config=config, **flags)).models:
            raise InvalidInputError("they name no model")
        return again

    if not settings.models:
        settings = read_again()
    # A pipe, such as <(command), can be read only once.
    are_files = all(path.is_file() for path in (config, settings.api_key_file) if path)
    configure_logs(settings.log_format)
    with logs_in_background():
        Server(Service(settings), read_again if are_files else None).serve_until_stopped()
