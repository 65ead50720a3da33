"""`orderguard bench`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from orderguard.bench.results import markdown
from orderguard.cli import options
from orderguard.cli.answering import ColumnName
from orderguard.cli.audit import read_own_texts
from orderguard.errors import InvalidInputError
from orderguard.runtime.remote import is_url
from orderguard.serving.local import NO_LIMITS
from orderguard.settings import load_settings


@options.with_settings(*options.MODEL_FLAGS, *options.GRAPH_FLAGS, "workers", "beam_size", "cache_dir")
def bench(
    model: options.ModelArgument,
    texts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own texts to send, a table or one a line.")
    ] = None,
    column: ColumnName = None,
    pair_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="Its column with second texts.")
    ] = None,
    source: Annotated[str | None, typer.Option(help="The language to translate from.")] = None,
    target: Annotated[str | None, typer.Option(help="The language to translate to.")] = None,
    seconds: Annotated[
        float, typer.Option(min=0, max=3600, help="The time for each number of callers.")
    ] = 10,
    json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
    **flags: Any,
) -> None:
    """Check a device's answers against the CPU's, and measure rate, latency and memory through HTTP."""
    # FastAPI takes a while to import.
    from orderguard.bench import runner

    if is_url(model):
        raise InvalidInputError("bench runs a model here, and takes no URL")
    own = read_own_texts(texts, column, pair_column)
    # A server's variables may name other models, a key or a cache of results, so only the flags count.
    fixed = {"port": 0, "on_fail": "warn", **NO_LIMITS}
    settings = load_settings([model], environment={}, **fixed, **flags)
    languages = {name: value for name, value in {"source": source, "target": target}.items() if value}
    found = runner.bench(settings, own.rows if own else None, languages, seconds)
    typer.echo(found.model_dump_json(indent=2) if json else markdown(found))
    raise typer.Exit(found.failed)
