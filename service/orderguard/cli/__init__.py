"""Thin commands. Exit 0: done. 1: an audit failed. 2: could not run."""

import gc
import io
import logging
import sys
from importlib import metadata
from typing import Annotated

import typer

from orderguard.cli import probes
from orderguard.cli.audit import audit
from orderguard.cli.bench import bench
from orderguard.cli.evaluate import evaluate
from orderguard.cli.export import export
from orderguard.cli.offline import classify, embed, tag
from orderguard.cli.overwriting import protecting_inputs
from orderguard.cli.reference import reference
from orderguard.cli.serve import serve, watch
from orderguard.cli.train import train
from orderguard.cli.translate import translate
from orderguard.errors import ERROR_PREFIX, AuditFailedError, OrderguardError
from orderguard.logs import configure_logs

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in (
    serve,
    watch,
    translate,
    classify,
    embed,
    tag,
    export,
    audit,
    evaluate,
    bench,
    reference,
    train,
):
    # A catalogue that holds both languages is filled in where it is.
    app.command()(protecting_inputs(command, in_place="file" if command is translate else ""))
app.add_typer(probes.app, name="probes")


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(metadata.version("orderguard"))
        raise typer.Exit


@app.callback()
def orderguard(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Serve Transformers that translate, classify, embed and tag, and prove that they read word order."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # Windows would write files and pipes in a code page that lacks most characters.
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    configure_logs()
    gc.freeze()  # Each full collection would otherwise walk every imported module again.
    try:
        # On Windows, Click would replace the * of `--cors-origin *` with the names of files.
        app(prog_name="orderguard", windows_expand_args=False)
    except OrderguardError as error:
        typer.echo(ERROR_PREFIX + " ".join(str(error).splitlines()), err=True)
        sys.exit(1 if isinstance(error, AuditFailedError) else 2)
    except Exception:
        # Python's own status for a crash is 1, which a CI gate would read as a verdict.
        logging.exception("orderguard crashed")
        sys.exit(2)
