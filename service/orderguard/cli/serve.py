"""`orderguard serve`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from orderguard.cli import options
from orderguard.logs import configure_logs
from orderguard.serving.service import Service
from orderguard.settings import load_settings

DEFAULT_MODELS = ["en-es", "direction"]


def serve(
    models: Annotated[
        list[str] | None, typer.Argument(metavar="[[NAME=]MODEL]...", help=options.MODEL_HELP)
    ] = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on.  [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, typer.Option(help="[default: 8000]")] = None,
    config: Annotated[Path | None, typer.Option(help="A TOML file of settings.")] = None,
    device: options.Device = None,
    threads: options.Threads = None,
    audit_interval: Annotated[
        float | None, typer.Option(help="Seconds between audits; 0 is never.  [default: 300]")
    ] = None,
    on_fail: Annotated[
        Literal["block", "warn"] | None,
        typer.Option(help="Whether a failed model is blocked.  [default: block]"),
    ] = None,
    unready_on_block: Annotated[
        bool | None, typer.Option("--unready-on-block", help="Be unready while any model is blocked.")
    ] = None,
    drain_delay: Annotated[
        float | None, typer.Option(help="Seconds to keep taking requests after SIGTERM.")
    ] = None,
    api_key: Annotated[str | None, typer.Option(help="Require `Authorization: Bearer KEY`.")] = None,
    api_key_file: Annotated[Path | None, typer.Option(help="Read that key from a file.")] = None,
    log_format: Annotated[
        Literal["text", "json"] | None,
        typer.Option(help="json adds a line for each request.  [default: text]"),
    ] = None,
    workers: Annotated[int | None, typer.Option(help="Batches that a model runs at once.")] = None,
    timeout: Annotated[
        float | None, typer.Option(help="A request's deadline in seconds.  [default: 120]")
    ] = None,
    max_wait: Annotated[
        float | None, typer.Option(help="Refuse a request that would wait longer.  [default: 30]")
    ] = None,
    max_queue: Annotated[int | None, typer.Option(help="Texts that may wait.  [default: 4096]")] = None,
    max_texts: Annotated[int | None, typer.Option(help="Texts in a request.  [default: 2048]")] = None,
    max_body_bytes: Annotated[int | None, typer.Option(help="[default: 4194304]")] = None,
    beam_size: Annotated[int | None, typer.Option(help="For requests that give none.")] = None,
    max_beam_size: Annotated[int | None, typer.Option(help="[default: 16]")] = None,
    precision: options.Precision = None,
    max_length: options.MaxLength = None,
    probes: options.Probes = None,
    min_pair_accuracy: options.MinPairAccuracy = None,
    require_probes: options.RequireProbes = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Serve models over HTTP, audited at start-up and on a timer."""
    # FastAPI takes a while to import, and no other command needs it.
    from orderguard.api.server import Server

    load = partial(
        load_settings,
        config=config,
        host=host,
        port=port,
        device=device,
        threads=threads,
        audit_interval=audit_interval,
        on_fail=on_fail,
        unready_on_block=unready_on_block,
        drain_delay=drain_delay,
        api_key=api_key,
        api_key_file=api_key_file,
        log_format=log_format,
        workers=workers,
        timeout=timeout,
        max_wait=max_wait,
        max_queue=max_queue,
        max_texts=max_texts,
        max_body_bytes=max_body_bytes,
        beam_size=beam_size,
        max_beam_size=max_beam_size,
        precision=precision,
        max_length=max_length,
        probes=probes,
        min_pair_accuracy=min_pair_accuracy,
        require_probes=require_probes,
        cache_dir=cache_dir,
    )
    if not (settings := load(models or [])).models:
        settings = load(DEFAULT_MODELS)
    configure_logs(settings.log_format)
    Server(Service(settings)).serve_until_stopped()
