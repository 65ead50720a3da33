"""`orderguard serve` and `orderguard watch`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from orderguard.cli import options
from orderguard.errors import InvalidInputError
from orderguard.logs import configure_logs, logs_in_background
from orderguard.serving.monitor import Monitor
from orderguard.serving.service import Service
from orderguard.serving.watching import Watcher
from orderguard.settings import URL_SETTINGS, Settings, load_settings

DEFAULT_MODELS = ["en-es", "direction"]

ConfigFile = Annotated[Path | None, typer.Option(help="A TOML file of settings.")]


@options.with_settings(*(name for name in options.FLAGS if name not in URL_SETTINGS))
def serve(
    models: Annotated[
        list[str] | None, typer.Argument(metavar="[[NAME=]MODEL]...", help=options.MODEL_HELP)
    ] = None,
    config: ConfigFile = None,
    **flags: Any,
) -> None:
    """Serve models over HTTP, audited at start-up and on a timer."""
    settings = load_settings(models or [], config=config, **flags)
    if settings.model:
        raise InvalidInputError("`model` is a setting of `orderguard watch`: did you mean models?")
    if not settings.models:
        settings = load_settings(models := DEFAULT_MODELS, config=config, **flags)
    _run(Service, settings, models or [], config, flags)


@options.with_settings(*options.FLAGS)
def watch(
    models: Annotated[
        list[str] | None, typer.Argument(metavar="[[NAME=]URL]...", help="Another server's whole route.")
    ] = None,
    config: ConfigFile = None,
    **flags: Any,
) -> None:
    """Audit other servers' models at start-up and on a timer, with serve's page, health and metrics."""
    settings = load_settings(models or [], config=config, **flags)
    if not settings.models:
        raise InvalidInputError("name a server to watch, as search=http://localhost:8080/v1/embeddings")
    _run(Watcher, settings, models or [], config, flags)


def _run(
    kind: type[Monitor], settings: Settings, models: list[str], config: Path | None, flags: dict[str, Any]
) -> None:
    # FastAPI takes a while to import, and no other command needs it.
    from orderguard.api.server import Server

    def read_again() -> Settings:
        if not (again := load_settings(models, config=config, **flags)).models:
            raise InvalidInputError("they name no model")
        return again

    # A pipe, such as <(command), can be read only once.
    are_files = all(path.is_file() for path in (config, settings.api_key_file) if path)
    configure_logs(settings.log_format)
    with logs_in_background():
        Server(kind(settings), read_again if are_files else None).serve_until_stopped()
